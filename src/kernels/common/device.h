#pragma once

#include <cstdint>

namespace wsdist::kernels {

// The execution target of a kernel: the CPU, or a CUDA stream with its cuBLAS handle.
struct Device {
  bool cuda = false;
  void* stream = nullptr;
  void* blas = nullptr;
};

enum class DataType : uint8_t { kFloat32, kBfloat16, kInt32, kInt8, kUint8 };

}  // namespace wsdist::kernels
