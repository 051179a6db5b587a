#pragma once

#include <cstdint>
#include <string>

#include "kernels/common/device.h"

// The parts of LibTorch's CUDA API that this layer needs.
namespace wsdist::nn::cuda {

bool IsBuiltWithCuda();
int GetDeviceCount();

struct GpuProperties {
  std::string name;
  int64_t memory_bytes = 0;
  int compute_capability = 0;  // 75 means 7.5.
};
GpuProperties GetGpuProperties(int gpu_index);

// Selects the calling thread's GPU, to which the following functions apply.
void SetDevice(int gpu_index);
kernels::Device GetKernelDevice();
void ReleaseCachedMemory();

}  // namespace wsdist::nn::cuda
