#include "dist/cuda/cuda_reducer.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <set>
#include <stdexcept>

#include "base/log.h"
#include "base/process.h"

namespace wsdist::dist {
namespace {

// Runs the all-reduce over MPI through pinned host memory, so MPI never receives a device pointer.
class StagedReducer : public Reducer {
 public:
  explicit StagedReducer(World& world) : world_(world) {}

  std::string name() const override { return "MPI"; }

  void AllReduceSum(std::span<float> values, void* cuda_stream) override {
    if (values.size() > capacity_) {
      void* memory = nullptr;
      CheckCudaCall(cudaMallocHost(&memory, values.size_bytes()), "pin host memory");
      pinned_.reset(static_cast<float*>(memory));
      capacity_ = values.size();
    }
    const auto copy = [&](float* destination, const float* source) {
      auto* stream = static_cast<cudaStream_t>(cuda_stream);
      CheckCudaCall(
          cudaMemcpyAsync(destination, source, values.size_bytes(), cudaMemcpyDefault, stream),
          "copy gradients");
      CheckCudaCall(cudaStreamSynchronize(stream), "finish a step");
    };
    if (values.empty()) return;
    copy(pinned_.get(), values.data());
    world_.AllReduceSum({pinned_.get(), values.size()});
    copy(values.data(), pinned_.get());
  }

  void Synchronize() override {}

 private:
  World& world_;
  std::unique_ptr<float, cudaError_t (*)(void*)> pinned_{nullptr, cudaFreeHost};
  size_t capacity_ = 0;
};

// NCCL rejects two ranks that have the same host and PCI bus ID, as the MIG instances of one GPU
// do.
std::string IdentifyGpu(int gpu_index) {
  std::array<char, 32> bus_id{};
  CheckCudaCall(cudaDeviceGetPCIBusId(bus_id.data(), bus_id.size(), gpu_index), "identify the GPU");
  const char* host = std::getenv("NCCL_HOSTID");
  return std::format("{} {}", host != nullptr ? host : base::GetHostName(), bus_id.data());
}

}  // namespace

void CheckCudaCall(int status, const char* purpose) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::format("CUDA could not {}: {}", purpose,
                                       cudaGetErrorString(static_cast<cudaError_t>(status))));
}

std::unique_ptr<Reducer> MakeCudaReducer(World& world, int gpu_index) {
  const auto gpu_ids = world.AllGather(gpu_index >= 0 ? IdentifyGpu(gpu_index) : "");
  if (gpu_index < 0) return nullptr;
  CheckCudaCall(cudaSetDevice(gpu_index), "select the GPU");
  if (std::ranges::contains(gpu_ids, "")) {
    base::LogInfo("some ranks have no GPU, so gradients go through MPI instead of NCCL");
  } else if (const std::set distinct(gpu_ids.begin(), gpu_ids.end());
             distinct.size() < gpu_ids.size()) {
    base::LogInfo(
        std::format("{} ranks share {} GPU{}, so gradients go through MPI instead of NCCL",
                    gpu_ids.size(), distinct.size(), distinct.size() > 1 ? "s" : ""));
  } else {
    return MakeNcclReducer(world, gpu_index);
  }
  return std::make_unique<StagedReducer>(world);
}

}  // namespace wsdist::dist
