#pragma once

#include <c10/core/Device.h>
#include <cublas_v2.h>

// Replaces LibTorch's header of this name. torch_backend.cc implements it.
namespace at::cuda {

cudaDeviceProp* getDeviceProperties(c10::DeviceIndex device);
cublasHandle_t getCurrentCUDABlasHandle();

}  // namespace at::cuda
