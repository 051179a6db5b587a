#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// Runs a CUDA kernel on the host, one warp at a time. The .cu files are compiled with GCC's address
// instrumentation, whose callbacks check each load and store against the device's allocations.
namespace wsdist::simulated_gpu {

struct Dimensions {
  // NOLINTNEXTLINE(google-explicit-constructor): CUDA's dim3 converts implicitly.
  constexpr Dimensions(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned x;
  unsigned y;
  unsigned z;
};

// Of the GPU thread that the calling host thread is running.
struct ThreadCoordinates {
  Dimensions thread_index;
  Dimensions block_index;
};
extern thread_local constinit ThreadCoordinates thread_coordinates;
extern thread_local constinit Dimensions blockDim;
extern thread_local constinit Dimensions gridDim;

struct KernelLaunch {
  std::string_view name;
  Dimensions grid;
  Dimensions block;
  cudaStream_t stream;
  std::span<const std::byte> arguments;
  // Receives a copy of `arguments`, in which device addresses are translated.
  void (*run_thread)(const void*);
};

// Returns an error for a launch that exceeds CUDA's limits, an access outside the current device's
// allocations, a misaligned access, and a shuffle whose source lane does not execute it.
cudaError_t ExecuteKernel(const KernelLaunch& launch);

// `line` identifies the call in the source.
float ShuffleXor(unsigned mask, float value, int lane_mask, uint32_t line);

}  // namespace wsdist::simulated_gpu
