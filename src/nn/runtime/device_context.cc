#include "nn/runtime/device_context.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <malloc.h>
#include <omp.h>
#include <torch/version.h>

#include <cstring>
#include <format>
#include <mutex>
#include <stdexcept>

#include "base/error.h"
#include "base/log.h"
#include "nn/cuda/cuda_device.h"
#include "nn/runtime/kernel_calls.h"
#include "nn/self_test/gpu_self_test.h"

namespace wsdist::nn {
namespace {

// Each step frees and reallocates the same large buffers. By default, malloc would return them to
// the operating system, which causes page faults in the next step.
void ConfigureMallocThresholds() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
}

// Returns the reason why the first unsupported GPU cannot be used, or "" if there is none.
std::string DescribeUnsupportedGpu(int gpu_count) {
  constexpr int kMinComputeCapability = 75;  // Required by CUDA 13.
  for (int gpu_index = 0; gpu_index < gpu_count; ++gpu_index) {
    const auto [name, memory_bytes, capability] = cuda::GetGpuProperties(gpu_index);
    if (capability >= kMinComputeCapability) continue;
    return std::format("GPU {} ({}) has compute capability {:.1f}, and CUDA 13 needs {:.1f}",
                       gpu_index, name, capability / 10.0, kMinComputeCapability / 10.0);
  }
  return "";
}

}  // namespace

int CountUsableGpus(const ComputeOptions& options) {
  if (options.device == "cpu") return 0;
  const int count = cuda::GetDeviceCount();
  const std::string unsupported = DescribeUnsupportedGpu(count);
  if (count > 0 && unsupported.empty()) return count;
  if (options.device == "cuda") {
    std::string reason = unsupported + "; hide it with CUDA_VISIBLE_DEVICES";
    if (count == 0) {
      reason = cuda::IsBuiltWithCuda()
                   ? "no GPU is visible; check nvidia-smi and CUDA_VISIBLE_DEVICES"
                   : "this build has no CUDA; run launch/setup --cuda";
    }
    throw base::InputError("--device=cuda, but " + reason + ", or use --device=cpu");
  }
  static std::once_flag logged;
  if (count > 0) std::call_once(logged, [&] { base::LogWarning("using the CPU: " + unsupported); });
  return 0;
}

std::string GetLibTorchVersion() { return TORCH_VERSION; }

DeviceContext InitializeDevice(const ComputeOptions& options, int gpu_index, int core_count) {
  ConfigureMallocThresholds();
  at::Context::setFlushDenormal(true);  // Threads that are created later inherit this.
  if (core_count == 0) core_count = omp_get_max_threads();
  at::set_num_threads(options.threads > 0 ? options.threads : core_count);

  DeviceContext device_context;
  bool has_bfloat16 = kernels::CpuSupportsBfloat16();
  if (gpu_index >= 0) {
    constexpr int kMinBfloat16Capability = 80;
    at::globalContext().lazyInitDevice(at::kCUDA);
    cuda::SetDevice(gpu_index);
    // cuDNN's attention builds a plan for each sequence length, which varies between batches.
    at::globalContext().setSDPUseCuDNN(false);
    device_context.device = at::Device(at::kCUDA, static_cast<c10::DeviceIndex>(gpu_index));
    has_bfloat16 = cuda::GetGpuProperties(gpu_index).compute_capability >= kMinBfloat16Capability;
  }
  const bool has_int8 = gpu_index < 0 && kernels::CpuSupportsInt8();
  const std::string& precision = options.precision;
  if ((precision == "bfloat16" && !has_bfloat16) || (precision == "int8" && !has_int8)) {
    throw base::InputError(
        std::format("--precision={} needs instructions that this {} lacks; use auto", precision,
                    gpu_index < 0 ? "CPU" : "GPU"));
  }
  device_context.exact = precision == "float32";
  if (has_bfloat16 && !device_context.exact) device_context.dtype = at::kBFloat16;
  device_context.use_int8 = has_int8 && (precision == "auto" || precision == "int8");
  if (gpu_index >= 0) device_context.self_test_seconds = RunGpuSelfTest(device_context);
  return device_context;
}

Tensor DeviceContext::CopyToDevice(const void* values, int64_t count, at::ScalarType type) const {
  const Tensor host = at::empty({count}, at::dtype(type).pinned_memory(device.is_cuda()));
  if (count > 0) std::memcpy(host.data_ptr(), values, host.nbytes());
  return host.to(device, type, /*non_blocking=*/true);
}

std::string DescribeDevice(const DeviceContext& device_context) {
  const int gpu_index = device_context.gpu_index();
  const std::string device =
      gpu_index < 0 ? "CPU"
                    : std::format("GPU {} ({})", gpu_index, cuda::GetGpuProperties(gpu_index).name);
  const int thread_count = at::get_num_threads();
  return std::format("{}, {} thread{}, {}{}", device, thread_count, thread_count == 1 ? "" : "s",
                     device_context.dtype == at::kFloat ? "float32" : "bfloat16",
                     device_context.use_int8 ? " and int8" : "");
}

void* GetCudaStream(const DeviceContext& device_context) {
  return GetKernelDevice(device_context.device).stream;
}

int64_t GetCacheBudgetBytes(const DeviceContext& device_context) {
  if (device_context.device.is_cuda())
    return cuda::GetGpuProperties(device_context.gpu_index()).memory_bytes / 4;
  return int64_t{1} << 30;
}

void ParallelFor(int64_t count, const std::function<void(int64_t)>& function, int64_t grain_size) {
  at::parallel_for(0, count, grain_size, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) function(i);
  });
}

void EnableLargeBufferReuse() { mallopt(M_MMAP_MAX, 0); }

void ReleaseMemory(const DeviceContext& device_context) {
  constexpr int kDefaultMmapMax = 65536;
  mallopt(M_MMAP_MAX, kDefaultMmapMax);
  malloc_trim(0);
  if (device_context.device.is_cuda()) cuda::ReleaseCachedMemory();
}

void ExplainOutOfMemory(const std::function<void()>& function, const std::string& advice) {
  try {
    function();
  } catch (const c10::OutOfMemoryError&) {
    throw std::runtime_error("the GPU is out of memory; " + advice);
  }
}

}  // namespace wsdist::nn
