# Added to base.yml for a CUDA build. These are the latest releases built for CUDA 13.
channels: [conda-forge, nodefaults]
dependencies:
  - libtorch=2.10.0=cuda130_mkl*
  - nccl=2.29
