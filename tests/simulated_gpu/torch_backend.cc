#include <ATen/CPUGeneratorImpl.h>
#include <ATen/cuda/CUDAContextLight.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>

#include <map>

#include "simulated_gpu/cuda_runtime_state.h"
#include "simulated_gpu/device_memory.h"
#include "simulated_gpu/options.h"

// Gives a LibTorch that was built without CUDA the device type at::kCUDA: its allocator, its device
// guard and its hooks. torch_operators.cc has the operators.
namespace wsdist::simulated_gpu {
namespace {

c10::Device GetTorchDevice() {
  return {c10::kCUDA, static_cast<c10::DeviceIndex>(GetCurrentDevice())};
}

struct DeviceAllocator : c10::Allocator {
  c10::DataPtr allocate(size_t size) override {
    if (size == 0) return {nullptr, GetTorchDevice()};
    void* address = DeviceMemory::GetInstance().Allocate(size, GetCurrentDevice());
    TORCH_CHECK_WITH(OutOfMemoryError, address != nullptr, "CUDA out of memory. Tried to allocate ",
                     size, " bytes. The simulated GPU is full.");
    return {address, address, [](void* block) { DeviceMemory::GetInstance().Free(block); },
            GetTorchDevice()};
  }

  void copy_data(void* destination, const void* source, size_t size) const override {
    TORCH_CHECK(cudaMemcpyAsync(destination, source, size, cudaMemcpyDefault, nullptr) ==
                cudaSuccess);
  }
};

DeviceAllocator device_allocator;
REGISTER_ALLOCATOR(c10::kCUDA, &device_allocator)

// With one stream, streams and events need no operations.
struct DeviceGuard : c10::impl::NoOpDeviceGuardImpl<c10::kCUDA> {
  c10::Device getDevice() const override { return GetTorchDevice(); }
  void setDevice(c10::Device device) const override { c10::cuda::set_device(device.index()); }
  void uncheckedSetDevice(c10::Device device) const noexcept override {
    cudaSetDevice(device.index());
  }
  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device previous = getDevice();
    setDevice(device);
    return previous;
  }
  c10::DeviceIndex deviceCount() const noexcept override { return c10::cuda::device_count(); }

  c10::Stream getStream(c10::Device device) const noexcept override {
    return c10::Stream(c10::Stream::DEFAULT, device);
  }
  c10::Stream getDefaultStream(c10::Device device) const override { return getStream(device); }
  c10::Stream exchangeStream(c10::Stream stream) const noexcept override { return stream; }
  void record(void** /*event*/, const c10::Stream& /*stream*/, c10::DeviceIndex /*device*/,
              c10::EventFlag /*flag*/) const override {}
  void block(void* /*event*/, const c10::Stream& /*stream*/) const override {}
};
C10_REGISTER_GUARD_IMPL(CUDA, DeviceGuard);

}  // namespace
}  // namespace wsdist::simulated_gpu

namespace simulator = wsdist::simulated_gpu;

namespace at {

// LibTorch looks the class up by this name.
struct CUDAHooks : CUDAHooksInterface {
  explicit CUDAHooks(CUDAHooksArgs /*arguments*/) {}
  void init() const override {}
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return hasCUDA(); }
  bool hasCUDA() const override { return deviceCount() > 0; }
  DeviceIndex deviceCount() const override { return c10::cuda::device_count(); }
  DeviceIndex getCurrentDevice() const override { return simulator::GetTorchDevice().index(); }
  bool hasPrimaryContext(DeviceIndex /*device*/) const override { return true; }
  // For at::manual_seed. No operator draws from it.
  const Generator& getDefaultGenerator(DeviceIndex /*device*/) const override {
    static const Generator generator = detail::createCPUGenerator();
    return generator;
  }
  Allocator* getPinnedMemoryAllocator() const override { return c10::GetCPUAllocator(); }
};
REGISTER_CUDA_HOOKS(CUDAHooks)

cudaDeviceProp* cuda::getDeviceProperties(DeviceIndex device) {
  static thread_local cudaDeviceProp properties;
  TORCH_CHECK(cudaGetDeviceProperties(&properties, device) == cudaSuccess);
  return &properties;
}

cublasHandle_t cuda::getCurrentCUDABlasHandle() {
  static thread_local std::map<int, cublasContext> handles;
  const int device = simulator::GetCurrentDevice();
  return &handles.try_emplace(device, device).first->second;
}

}  // namespace at

namespace c10::cuda {

DeviceIndex device_count() {
  return static_cast<DeviceIndex>(simulator::GetOptions().device_count);
}

void set_device(DeviceIndex device) {
  const cudaError_t error = cudaSetDevice(device);
  TORCH_CHECK(error == cudaSuccess, cudaGetErrorString(error));
}

CUDAStream getCurrentCUDAStream() { return {}; }

void CUDACachingAllocator::emptyCache() {
  simulator::DeviceMemory::GetInstance().ReleaseFreeBlocks();
}

}  // namespace c10::cuda
