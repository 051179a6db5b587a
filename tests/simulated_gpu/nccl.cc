#include <fcntl.h>
#include <nccl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <span>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

#include "simulated_gpu/cuda_runtime_state.h"
#include "simulated_gpu/device_memory.h"
#include "simulated_gpu/options.h"

// Non-blocking communicators for ranks on one host, which exchange values through shared memory.
// There is no ncclCommAbort: on real hardware it can hang unless every rank calls it, so wsdist
// must link without it.
namespace wsdist::simulated_gpu {
namespace {

constexpr int kMaxRankCount = 8;
constexpr size_t kSegmentLength = size_t{1} << 18U;

struct SharedState {
  struct Rank {
    std::atomic<uint64_t> barrier_count;
    size_t gpu_identity;
    size_t value_count;  // Of the all-reduce in progress.
    std::array<float, kSegmentLength> segment;
  };
  std::array<Rank, kMaxRankCount> ranks;
};

SharedState* MapSharedState(const char* name) {
  const int descriptor = shm_open(name, O_CREAT | O_RDWR, 0600);
  void* state = MAP_FAILED;
  if (descriptor >= 0 && ftruncate(descriptor, sizeof(SharedState)) == 0) {
    state = mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  }
  if (state == MAP_FAILED) throw std::system_error(errno, std::generic_category(), name);
  close(descriptor);
  return static_cast<SharedState*>(state);
}

// NCCL rejects two ranks that have the same host and PCI bus ID.
size_t ComputeGpuIdentity() {
  std::array<char, 16> bus_id{};
  cudaDeviceGetPCIBusId(bus_id.data(), bus_id.size(), GetCurrentDevice());
  const char* host = std::getenv("NCCL_HOSTID");
  return std::hash<std::string>()(std::string(bus_id.data()) + (host != nullptr ? host : ""));
}

[[noreturn]] void BlockForever() {
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

}  // namespace
}  // namespace wsdist::simulated_gpu

namespace simulator = wsdist::simulated_gpu;

struct ncclComm {
  int rank;
  int device;
  simulator::SharedState* shared;
  std::span<simulator::SharedState::Rank> ranks;
  std::atomic<ncclResult_t> async_error = ncclSuccess;
  // Completes the call that returned ncclInProgress, or returns ncclInProgress again.
  std::function<ncclResult_t()> pending_call = {};
  bool has_skipped_collective = false;

  bool HaveAllRanksArrived() const {
    return std::ranges::all_of(
        ranks, [&](const auto& other) { return other.barrier_count >= ranks[rank].barrier_count; });
  }

  void WaitAtBarrier() const {
    ++ranks[rank].barrier_count;
    while (!HaveAllRanksArrived()) std::this_thread::sleep_for(std::chrono::microseconds(50));
  }

  void Sum(std::span<const float> input, float* output) {
    const auto summed_ranks = ranks.first(ranks.size() - simulator::IsFaultActive("wrong_sum"));
    ranks[rank].value_count = input.size();
    for (size_t begin = 0; begin < input.size(); begin += simulator::kSegmentLength) {
      const size_t length = std::min(simulator::kSegmentLength, input.size() - begin);
      std::ranges::copy(input.subspan(begin, length), ranks[rank].segment.begin());
      WaitAtBarrier();
      // Mismatched calls are undefined, and usually hang.
      for (const auto& other : ranks) {
        if (other.value_count != input.size()) simulator::BlockForever();
      }
      std::fill_n(output + begin, length, 0.0F);
      for (const auto& other : summed_ranks) {
        for (size_t i = 0; i < length; ++i) output[begin + i] += other.segment[i];
      }
      WaitAtBarrier();
    }
  }

  // Runs `call` now or, under the in_progress fault, at the third poll.
  ncclResult_t Submit(const std::function<void()>& call) {
    if (!simulator::IsFaultActive("in_progress")) {
      call();
      return ncclSuccess;
    }
    pending_call = [call, poll_count = 0] mutable {
      if (++poll_count < 3) return ncclInProgress;
      call();
      return ncclSuccess;
    };
    return ncclInProgress;
  }
};

const char* ncclGetErrorString(ncclResult_t result) {
  constexpr std::array kMessages{"no error", "invalid argument", "invalid usage",
                                 "remote process exited or there was a network error",
                                 "NCCL operation in progress"};
  return kMessages.at(result);
}

const char* ncclGetLastError(ncclComm_t /*communicator*/) { return "simulated"; }

ncclResult_t ncclGetVersion(int* version) {
  *version = 0;
  return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::snprintf(id->internal, sizeof id->internal, "/wsdist-nccl-%d-%u", getpid(),
                std::random_device()());
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* communicator, int rank_count, ncclUniqueId id,
                                    int rank, ncclConfig_t* config) {
  if (config->blocking != 0 || rank < 0 || rank >= rank_count ||
      rank_count > simulator::kMaxRankCount) {
    return ncclInvalidArgument;
  }
  simulator::SharedState* shared = simulator::MapSharedState(id.internal);
  auto* self = *communicator = new ncclComm{rank, simulator::GetCurrentDevice(), shared,
                                            std::span(shared->ranks).first(rank_count)};
  const size_t identity = self->ranks[rank].gpu_identity = simulator::ComputeGpuIdentity();
  ++self->ranks[rank].barrier_count;
  self->pending_call = [self, id, identity] {
    if (!self->HaveAllRanksArrived()) return ncclInProgress;
    shm_unlink(id.internal);
    const auto sharing_count =
        std::ranges::count(self->ranks, identity, &simulator::SharedState::Rank::gpu_identity);
    return sharing_count > 1 ? ncclInvalidUsage : ncclSuccess;
  };
  return ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t communicator, ncclResult_t* result) {
  *result = communicator->async_error;
  if (*result != ncclSuccess || !communicator->pending_call) return ncclSuccess;
  *result = communicator->pending_call();
  if (*result == ncclSuccess) communicator->pending_call = {};
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* input, void* output, size_t count, ncclDataType_t /*type*/,
                           ncclRedOp_t /*operation*/, ncclComm_t communicator,
                           cudaStream_t /*stream*/) {
  const auto& memory = simulator::DeviceMemory::GetInstance();
  const size_t size = count * sizeof(float);
  if (communicator->pending_call || !memory.Contains(input, size, communicator->device) ||
      !memory.Contains(output, size, communicator->device)) {
    return ncclInvalidArgument;
  }
  const bool fails = simulator::IsFaultActive("async_error");
  const bool hangs = fails || simulator::IsFaultActive("hang");
  const bool skips = simulator::IsFaultActive("skip_collective") &&
                     !std::exchange(communicator->has_skipped_collective, true);
  simulator::CountCollective();
  if (skips) return ncclSuccess;
  const std::span values(static_cast<const float*>(memory.Translate(input)), count);
  auto* sums = static_cast<float*>(memory.Translate(output));
  return communicator->Submit([=] {
    simulator::EnqueueOnStream([=] {
      if (fails) communicator->async_error = ncclRemoteError;
      if (hangs) simulator::BlockForever();
      communicator->Sum(values, sums);
    });
  });
}

ncclResult_t ncclCommFinalize(ncclComm_t communicator) {
  if (communicator->pending_call) return ncclInvalidArgument;
  return communicator->Submit(simulator::SynchronizeStream);
}

ncclResult_t ncclCommDestroy(ncclComm_t communicator) {
  if (communicator->pending_call) return ncclInvalidArgument;
  simulator::SynchronizeStream();
  munmap(communicator->shared, sizeof(simulator::SharedState));
  delete communicator;
  return ncclSuccess;
}
