#include "pipeline/diagnostics.h"

#include <algorithm>
#include <chrono>
#include <format>

#include "base/process.h"
#include "dist/gpu.h"
#include "dist/reducer.h"
#include "kernels/common/matmul.h"
#include "pipeline/pipeline_context.h"
#include "store/artifact.h"
#include "train/reducer_check.h"

namespace wsdist::pipeline {
namespace {

std::string CheckAllReduce(dist::World& world, const nn::DeviceContext& device_context) {
  constexpr int64_t kValueCount = int64_t{16} << 20U;
  constexpr int kRoundCount = 5;
  const auto reducer =
      dist::MakeReducer(world, device_context.gpu_index(), /*allow_single_rank=*/true);
  std::chrono::duration<double, std::milli> min_duration = std::chrono::hours(1);
  for (int round = 0; round < kRoundCount; ++round) {
    min_duration = std::min<decltype(min_duration)>(
        min_duration, train::VerifyAllReduce(world, device_context, *reducer, kValueCount));
  }
  return std::format("all-reduce over {}: correct, {} MiB in {:.2f} ms\n", reducer->name(),
                     kValueCount * sizeof(float) >> 20U, min_duration.count());
}

}  // namespace

std::string FormatLibraryVersions() {
  const auto [mpi, nccl] = dist::GetCommunicationLibraryVersions();
  return std::format("LibTorch {}, oneDNN {}, HDF5 {}, {}, {}\n", nn::GetLibTorchVersion(),
                     kernels::GetOneDnnVersion(), store::GetHdf5Version(), mpi,
                     nccl.empty() ? "no CUDA" : "NCCL " + nccl);
}

std::string RunDiagnostics(dist::World& world, const nn::ComputeOptions& options) {
  const nn::DeviceContext device_context = InitializeRankDevice(world, options);
  std::string report = FormatLibraryVersions();
  for (const std::string& line :
       world.AllGather(std::format("rank {} on {}: {}\n", world.rank(), base::GetHostName(),
                                   nn::DescribeDevice(device_context)))) {
    report += line;
  }
  if (device_context.device.is_cuda()) {
    report += std::format("GPU self-test: passed in {:.2f} s\n", device_context.self_test_seconds);
  }
  return report + CheckAllReduce(world, device_context);
}

}  // namespace wsdist::pipeline
