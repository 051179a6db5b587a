#pragma once

#include <c10/core/Device.h>
#include <cuda_runtime_api.h>

// Replaces LibTorch's header of this name. torch_backend.cc implements it.
namespace c10::cuda {

DeviceIndex device_count();
void set_device(DeviceIndex device);

struct CUDAStream {
  cudaStream_t handle = nullptr;  // The default stream, which is the only one.
  cudaStream_t stream() const { return handle; }
};
CUDAStream getCurrentCUDAStream();

}  // namespace c10::cuda
