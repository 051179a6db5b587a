# Or else the flag appears only when CMake runs again, and everything is compiled twice.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(HighFive 3 REQUIRED)
set(GFLAGS_USE_TARGET_NAMESPACE ON)
find_package(gflags REQUIRED)
find_package(glog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(dnnl REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/version.hpp REQUIRED)  # Headers alone.
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(indicators REQUIRED)
find_package(inja 3.5 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
find_package(Torch 2.10 REQUIRED)

if(WSDIST_CUDA)
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 20)  # The latest that nvcc 13.0 has.
  # nvcc's host compiler is an older GCC, whose libraries must stay out of the link.
  list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES INCLUDE REGEX /targets/)
  find_package(CUDAToolkit REQUIRED)
  # A PyTorch wheel brings its own NCCL, and a process must hold only one.
  set(wheel_nccl ${TORCH_INSTALL_PREFIX}/../nvidia/nccl)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${wheel_nccl}/include ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
  find_library(NCCL_LIBRARY libnccl.so.2 HINTS ${wheel_nccl}/lib ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
  add_library(wsdist_nccl SHARED IMPORTED)
  set_target_properties(wsdist_nccl PROPERTIES IMPORTED_LOCATION ${NCCL_LIBRARY}
                                               INTERFACE_INCLUDE_DIRECTORIES ${NCCL_INCLUDE_DIR})
endif()
