#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <stdexcept>
#include <string>

#include "kernels/common/device.h"

namespace wsdist::kernels {

inline constexpr int kWarpSize = 32;

// Launches `kernel` on enough blocks that blockIdx.x * blockDim.y + threadIdx.y covers
// [0, task_count). It avoids the <<<>>> syntax, so that a host compiler can build the callers.
template <typename... Parameters, typename... Arguments>
void LaunchGrid(const Device& device, int64_t task_count, dim3 block, void (*kernel)(Parameters...),
                const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>((task_count + block.y - 1) / block.y));
  config.blockDim = block;
  config.stream = static_cast<cudaStream_t>(device.stream);
  if (const cudaError_t error = cudaLaunchKernelEx(&config, kernel, arguments...);
      error != cudaSuccess) {
    throw std::runtime_error(std::string("a CUDA kernel failed: ") + cudaGetErrorString(error));
  }
}

}  // namespace wsdist::kernels
