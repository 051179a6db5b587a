# The tests' reader of event files. It can't be installed beside the PyTorch of check.yml.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.14
  - tensorboard=2.20
  - setuptools=80  # Later ones lack pkg_resources, which it imports.
