#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <source_location>
#include <type_traits>

#include "simulated_gpu/kernel_executor.h"

// What nvcc gives a .cu file, so that the host compiler can build it. Like nvcc, the build includes
// this header before the file's first line.

#define __CUDACC__ 1
#define __CUDA_ARCH__ 900
#define __host__
#define __device__
#define __global__
#define __forceinline__ inline __attribute__((always_inline))
#define __expf expf
#define rsqrtf(x) (1.0F / sqrtf(x))
#define threadIdx (wsdist::simulated_gpu::thread_coordinates.thread_index)
#define blockIdx (wsdist::simulated_gpu::thread_coordinates.block_index)

using dim3 = wsdist::simulated_gpu::Dimensions;
using std::isnan;  // NOLINT(google-global-names-in-headers)
using std::min;    // NOLINT(google-global-names-in-headers)

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  cudaStream_t stream;
};

// The launch configuration's fields have the same names, so these cannot be macros.
using wsdist::simulated_gpu::blockDim;  // NOLINT(google-global-names-in-headers)
using wsdist::simulated_gpu::gridDim;   // NOLINT(google-global-names-in-headers)

inline float __shfl_xor_sync(unsigned mask, float value, int lane_mask,
                             std::source_location call = std::source_location::current()) {
  return wsdist::simulated_gpu::ShuffleXor(mask, value, lane_mask, call.line());
}

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  const auto call = [kernel, ... copies = Parameters(arguments)] { kernel(copies...); };
  using Call = decltype(call);
  static_assert(std::is_trivially_copyable_v<Call>, "kernel arguments are copied as bytes");
  return wsdist::simulated_gpu::ExecuteKernel(
      {.name = std::source_location::current().function_name(),
       .grid = config->gridDim,
       .block = config->blockDim,
       .stream = config->stream,
       .arguments = std::as_bytes(std::span(&call, 1)),
       .run_thread = [](const void* copy) { (*static_cast<const Call*>(copy))(); }});
}
