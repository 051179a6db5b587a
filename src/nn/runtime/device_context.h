#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/grad_mode.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "nn/runtime/compute_options.h"

namespace wsdist {
using at::Tensor;
}  // namespace wsdist

namespace wsdist::nn {

// The device of tensors and the precision of matmuls.
struct DeviceContext {
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;  // Of activations and working weights.
  bool use_int8 = false;              // Whether matmuls use int8 where it is faster.
  bool exact = false;                 // --precision=float32, which disables approximations.
  double self_test_seconds = 0;       // The duration of the GPU self-test at start-up.

  at::TensorOptions activation_options() const { return at::TensorOptions(device).dtype(dtype); }
  at::TensorOptions float_options() const { return at::TensorOptions(device).dtype(at::kFloat); }
  at::TensorOptions index_options() const { return at::TensorOptions(device).dtype(at::kLong); }
  // -1 on the CPU.
  int gpu_index() const { return device.is_cuda() ? device.index() : -1; }

  // Copies to the device asynchronously.
  template <typename T>
  Tensor CopyToDevice(const std::vector<T>& values) const {
    return CopyToDevice(values.data(), std::ssize(values), c10::CppTypeToScalarType<T>::value);
  }
  Tensor CopyToDevice(const void* values, int64_t count, at::ScalarType type) const;
};

// Sets this process's thread count and, unless `gpu_index` is -1, its GPU. `core_count` is its core
// allocation, or 0 for all cores. Throws if the GPU fails its self-test.
DeviceContext InitializeDevice(const ComputeOptions& options, int gpu_index, int core_count);

// Returns a string such as "CPU, 2 threads, bfloat16".
std::string DescribeDevice(const DeviceContext& device_context);

// Returns the CUDA stream of tensor operations, or null on the CPU.
void* GetCudaStream(const DeviceContext& device_context);

// Returns the maximum size of an activation cache.
int64_t GetCacheBudgetBytes(const DeviceContext& device_context);

// Makes malloc retain freed buffers of any size until ReleaseMemory. This suits steps with similar
// allocations, but not a growing cache.
void EnableLargeBufferReuse();
// Returns freed memory to the system. Call it between stages.
void ReleaseMemory(const DeviceContext& device_context);

// Runs `function`. If the GPU runs out of memory, throws std::runtime_error with a short message
// that ends in `advice`, such as "lower --batch_size".
void ExplainOutOfMemory(const std::function<void()>& function, const std::string& advice);

// Calls `function` for each index in [0, count) on LibTorch's thread pool, with at least
// `grain_size` indices per thread. In a parallel region, tensor operations are single-threaded.
void ParallelFor(int64_t count, const std::function<void(int64_t)>& function,
                 int64_t grain_size = 8);

// Returns the flattened values. Synchronizes with the device.
template <typename T>
std::vector<T> CopyToHost(const Tensor& tensor) {
  const Tensor host = tensor.to(at::kCPU, c10::CppTypeToScalarType<T>::value).contiguous();
  return {host.const_data_ptr<T>(), host.const_data_ptr<T>() + host.numel()};
}

constexpr int64_t RoundUp(int64_t count, int64_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

}  // namespace wsdist::nn
