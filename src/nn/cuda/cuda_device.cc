#include "nn/cuda/cuda_device.h"

#include <ATen/cuda/CUDAContextLight.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>

namespace wsdist::nn::cuda {

bool IsBuiltWithCuda() { return true; }

int GetDeviceCount() { return c10::cuda::device_count(); }

void SetDevice(int gpu_index) { c10::cuda::set_device(static_cast<c10::DeviceIndex>(gpu_index)); }

GpuProperties GetGpuProperties(int gpu_index) {
  const cudaDeviceProp& properties =
      *at::cuda::getDeviceProperties(static_cast<c10::DeviceIndex>(gpu_index));
  return {properties.name, static_cast<int64_t>(properties.totalGlobalMem),
          10 * properties.major + properties.minor};
}

kernels::Device GetKernelDevice() {
  return {true, c10::cuda::getCurrentCUDAStream().stream(), at::cuda::getCurrentCUDABlasHandle()};
}

void ReleaseCachedMemory() { c10::cuda::CUDACachingAllocator::emptyCache(); }

}  // namespace wsdist::nn::cuda
