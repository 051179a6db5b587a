#include <cuda_runtime_api.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "simulated_gpu/cuda_runtime_state.h"
#include "simulated_gpu/device_memory.h"
#include "simulated_gpu/options.h"

struct CUevent_st {
  std::mutex mutex;
  std::shared_future<void> preceding_operation;
};

namespace wsdist::simulated_gpu {
namespace {

thread_local int current_device = 0;
thread_local cudaError_t last_error = cudaSuccess;
thread_local std::string last_error_message;

std::mutex stream_mutex;
std::shared_future<void> last_operation;

std::shared_future<void> GetLastOperation() {
  const std::scoped_lock lock(stream_mutex);
  return last_operation;
}

cudaError_t CheckDevice(int device) {
  if (device >= 0 && device < GetOptions().device_count) return cudaSuccess;
  return RecordError(cudaErrorInvalidDevice, "invalid device ordinal");
}

}  // namespace

int GetCurrentDevice() { return current_device; }

cudaError_t RecordError(cudaError_t error, std::string message) {
  last_error_message = std::move(message);
  return last_error = error;
}

void EnqueueOnStream(std::function<void()> operation) {
  const std::scoped_lock lock(stream_mutex);
  std::promise<void> completion;
  std::shared_future<void> previous = std::exchange(last_operation, completion.get_future());
  // Detached, since a process may exit while an operation waits for another rank.
  std::thread([previous = std::move(previous), operation = std::move(operation),
               completion = std::move(completion)] mutable {
    if (previous.valid()) previous.wait();
    operation();
    completion.set_value();
  }).detach();
}

void SynchronizeStream() {
  if (const auto operation = GetLastOperation(); operation.valid()) operation.wait();
}

}  // namespace wsdist::simulated_gpu

namespace simulator = wsdist::simulated_gpu;

const char* cudaGetErrorString(cudaError_t /*error*/) {
  return simulator::last_error_message.c_str();
}

cudaError_t cudaGetLastError() { return std::exchange(simulator::last_error, cudaSuccess); }

cudaError_t cudaSetDevice(int device) {
  const cudaError_t error = simulator::CheckDevice(device);
  if (error == cudaSuccess) simulator::current_device = device;
  return error;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  const simulator::Options& options = simulator::GetOptions();
  *properties = {"Simulated GPU", static_cast<size_t>(options.memory_bytes),
                 options.compute_capability / 10, options.compute_capability % 10};
  return simulator::CheckDevice(device);
}

cudaError_t cudaDeviceGetPCIBusId(char* bus_id, int length, int device) {
  std::snprintf(bus_id, length, "0000:%02X:00.0", simulator::GetOptions().mig ? 0 : device);
  return simulator::CheckDevice(device);
}

cudaError_t cudaMallocHost(void** pointer, size_t size) {
  *pointer = ::operator new(size);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* pointer) {
  ::operator delete(pointer);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* destination, const void* source, size_t size,
                            cudaMemcpyKind /*kind*/, cudaStream_t /*stream*/) {
  const auto& memory = simulator::DeviceMemory::GetInstance();
  for (const void* address : {static_cast<const void*>(destination), source}) {
    if (memory.IsDeviceAddress(address) &&
        !memory.Contains(address, size, simulator::current_device)) {
      return simulator::RecordError(cudaErrorInvalidValue, "the copy exceeds its allocation");
    }
  }
  simulator::SynchronizeStream();
  std::memcpy(memory.Translate(destination), memory.Translate(source), size);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  simulator::SynchronizeStream();
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
  const std::scoped_lock lock(event->mutex);
  event->preceding_operation = simulator::GetLastOperation();
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  const std::scoped_lock lock(event->mutex);
  const std::shared_future<void>& operation = event->preceding_operation;
  if (!operation.valid() ||
      operation.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    return cudaSuccess;
  }
  return simulator::RecordError(cudaErrorNotReady, "device not ready");
}
