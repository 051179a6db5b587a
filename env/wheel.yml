# The Python into which launch/bundle installs the PyTorch wheel.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.14
  - pip
