# What every build needs. launch/setup adds cpu.yml or cuda.yml.
channels: [conda-forge, nodefaults]
dependencies:
  - gxx_linux-64=16.2
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1
  - ccache=4
  - pkg-config
  - patchelf
  - openmpi>=5.0.10,<=5.0.11  # The later one cannot be installed beside CUDA 13.
  - hdf5=2.2.0=nompi*
  - highfive=3.3.0
  - gflags=2.3.1
  - glog=0.7.1
  - gtest=1.18
  - onednn=3.13.4
  - nlohmann_json=3.12
  - pcre2=10
  - libutf8proc=2
  - libcurl=8
  - openssl=3  # HDF5 is built against it.
  - zlib=1.3
  - libzip=1.12
  - pugixml=1.15
  - yaml-cpp=0.8
  - xxhash=0.8
  - indicators=2.3
  - inja=3.5
  - libboost-headers=1.91
