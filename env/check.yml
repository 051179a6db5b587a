# The linters, and the Python that tests and benchmarks use as an independent reference.
# These are the latest releases that can be installed together.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pytorch=2.13.0=cpu_mkl*
  - transformers=5.17
  - h5py=3.16
  - sacrebleu=2.6
  - pytest=9.1
  - clang-tools=22.1.0
  - clang-22=22.1.0  # Its built-in headers, for clang-tidy.
  - shellcheck=0.11
  - ruff=0.16
  - mypy=1.20
