# The CUDA compiler, and the -dev packages that LibTorch's CMake files seek.
# It has an environment of its own, since nvcc refuses a host compiler later than GCC 15.
channels: [conda-forge, nodefaults]
dependencies:
  - gxx_linux-64=15.3
  - sysroot_linux-64=2.28
  - cuda-version=13.0
  - cuda-nvcc=13.0
  - cuda-cudart-dev
  - cuda-nvrtc-dev
  - cuda-nvtx-dev
  - libcublas-dev
  - libcufft-dev
  - libcurand-dev
  - libcusolver-dev
  - libcusparse-dev
