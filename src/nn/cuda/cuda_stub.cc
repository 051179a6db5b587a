#include <stdexcept>

#include "nn/cuda/cuda_device.h"

// For a build without CUDA, in which no GPU is visible.
namespace wsdist::nn::cuda {
namespace {

constexpr const char* kMessage = "this build has no CUDA";

}  // namespace

bool IsBuiltWithCuda() { return false; }
int GetDeviceCount() { return 0; }

GpuProperties GetGpuProperties(int) { throw std::logic_error(kMessage); }
void SetDevice(int) { throw std::logic_error(kMessage); }
kernels::Device GetKernelDevice() { throw std::logic_error(kMessage); }
void ReleaseCachedMemory() { throw std::logic_error(kMessage); }

}  // namespace wsdist::nn::cuda
