#pragma once

#include <ATen/core/Tensor.h>

#include "kernels/common/launch.h"
#include "kernels/common/matmul.h"
#include "nn/cuda/cuda_device.h"

// Adapters from tensors to kernel arguments. Tensors must be contiguous, except in MakeMatrixView.
namespace wsdist::nn {

inline kernels::Device GetKernelDevice(at::Device device) {
  return device.is_cuda() ? cuda::GetKernelDevice() : kernels::Device();
}

inline kernels::DataType GetKernelDataType(const at::Tensor& tensor) {
  switch (tensor.scalar_type()) {
    case at::kBFloat16:
      return kernels::DataType::kBfloat16;
    case at::kInt:
      return kernels::DataType::kInt32;
    case at::kChar:
      return kernels::DataType::kInt8;
    case at::kByte:
      return kernels::DataType::kUint8;
    default:
      return kernels::DataType::kFloat32;
  }
}

// `tensor` has two dimensions, or three for a batch.
inline kernels::Matrix MakeMatrixView(const at::Tensor& tensor) {
  const bool batched = tensor.dim() == 3;
  return {tensor.data_ptr(),
          GetKernelDataType(tensor),
          tensor.size(-2),
          tensor.size(-1),
          tensor.stride(-2),
          tensor.stride(-1),
          batched ? tensor.size(0) : 1,
          batched ? tensor.stride(0) : 0};
}

// Returns null for an undefined tensor.
template <typename T>
T* GetDataPointer(const at::Tensor& tensor) {
  return tensor.defined() ? static_cast<T*>(tensor.data_ptr()) : nullptr;
}

// Returns `factory.operator()<T>()`, where T is the element type of `tensor`.
template <typename Factory>
kernels::Kernel MakeKernel(const at::Tensor& tensor, const Factory& factory) {
  if (tensor.scalar_type() == at::kBFloat16)
    return factory.template operator()<kernels::Bfloat16>();
  return factory.template operator()<float>();
}

// Launches the kernel from `factory` over the rows of `tensor`.
template <typename Factory>
void LaunchRowKernel(const at::Tensor& tensor, const Factory& factory) {
  kernels::LaunchKernel(GetKernelDevice(tensor.device()), tensor.size(0),
                        MakeKernel(tensor, factory));
}

}  // namespace wsdist::nn
