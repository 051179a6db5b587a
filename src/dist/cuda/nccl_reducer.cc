#include <cuda_runtime_api.h>
#include <nccl.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <exception>
#include <format>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "base/periodic_thread.h"
#include "base/process.h"
#include "dist/control_channel.h"
#include "dist/cuda/cuda_reducer.h"

namespace wsdist::dist {
namespace {

using Event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

constexpr std::chrono::seconds kWatchdogInterval{1};

Event MakeEvent() {
  cudaEvent_t event = nullptr;
  CheckCudaCall(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  return {event, cudaEventDestroy};
}

bool IsEventComplete(const Event& event) {
  const cudaError_t status = cudaEventQuery(event.get());
  if (status == cudaErrorNotReady) {
    cudaGetLastError();  // Clears the status, which the next launch check would report as an error.
    return false;
  }
  CheckCudaCall(status, "finish a step");
  return true;
}

// Returns whether a call on a non-blocking communicator has completed. Throws if it failed.
bool CheckNcclCompletion(ncclResult_t status) {
  if (status == ncclSuccess || status == ncclInProgress) return status == ncclSuccess;
  throw std::runtime_error(std::format("NCCL failed: {}: {} (NCCL_DEBUG=WARN shows more)",
                                       ncclGetErrorString(status), ncclGetLastError(nullptr)));
}

class NcclReducer : public Reducer {
 public:
  NcclReducer(World& world, int gpu_index)
      : control_channel_(world.control_channel()), gpu_index_(gpu_index) {
    ncclUniqueId id{};
    const std::string id_bytes = world.RunOnRootAndBroadcast([&] {
      CheckNcclCompletion(ncclGetUniqueId(&id));
      return std::string(id.internal, sizeof id.internal);
    });
    std::memcpy(id.internal, id_bytes.data(), sizeof id.internal);

    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;  // Non-blocking, so that it can be polled under the stall timeout.
    // NCCL's background thread may write through this pointer until initialization completes.
    CheckNcclCompletion(
        ncclCommInitRankConfig(&communicator_, world.size(), id, world.rank(), &config));
    control_channel_.WaitUntil("NCCL initialization", [&] { return IsIdle(); });
    watchdog_ = base::StartPeriodicThread(kWatchdogInterval, [this] { PollWatchdog(); });
  }

  ~NcclReducer() override {
    watchdog_ = {};
    // ncclCommAbort can hang unless every rank calls it. So an exception leaks the communicator:
    // World reports the error, and then terminates the waiting ranks with MPI_Abort.
    if (std::uncaught_exceptions() > 0) return;
    try {
      Synchronize();
      CheckNcclCompletion(ncclCommFinalize(communicator_));
      control_channel_.WaitUntil("NCCL finalization", [&] { return IsIdle(); });
      ncclCommDestroy(communicator_);
    } catch (const std::exception& error) {
      ReportFatalFailure(error.what());
    }
  }

  std::string name() const override { return "NCCL"; }

  void AllReduceSum(std::span<float> values, void* cuda_stream) override {
    auto* stream = static_cast<cudaStream_t>(cuda_stream);
    std::unique_lock lock(nccl_mutex_);
    const bool is_queued = CheckNcclCompletion(ncclAllReduce(
        values.data(), values.data(), values.size(), ncclFloat, ncclSum, communicator_, stream));
    lock.unlock();
    // Until the all-reduce is enqueued on the stream, later work could run before it.
    if (!is_queued)
      control_channel_.WaitUntil("NCCL to enqueue an all-reduce", [&] { return IsIdle(); });
    CheckCudaCall(cudaEventRecord(latest_event_.get(), stream), "record an event");
    ++enqueued_count_;
  }

  void Synchronize() override {
    control_channel_.WaitUntil("an all-reduce over NCCL", [&] {
      const bool is_complete = IsEventComplete(latest_event_);
      return IsIdle() && is_complete;  // In this order, because a failure also ends the kernel.
    });
  }

 private:
  // Throws if NCCL has an asynchronous error.
  bool IsIdle() {
    const std::scoped_lock lock(nccl_mutex_);
    ncclResult_t status = ncclSuccess;
    CheckNcclCompletion(ncclCommGetAsyncError(communicator_, &status));
    return CheckNcclCompletion(status);
  }

  // The main thread may block in any CUDA call behind an all-reduce that never completes.
  void PollWatchdog() {
    try {
      CheckCudaCall(cudaSetDevice(gpu_index_), "select the GPU");
      IsIdle();
      const int64_t count = enqueued_count_;
      const bool has_progressed =
          std::exchange(last_polled_count_, count) != count || IsEventComplete(latest_event_);
      stall_duration_ =
          has_progressed ? std::chrono::seconds(0) : stall_duration_ + kWatchdogInterval;
    } catch (const std::exception& error) {
      ReportFatalFailure(error.what());
    }
    // Expires after the timeout of WaitUntil, which can name the stalled rank.
    if (stall_duration_ > control_channel_.stall_timeout() + 10 * kWatchdogInterval) {
      ReportFatalFailure(std::format("an all-reduce over NCCL has not completed after {} s",
                                     stall_duration_.count()));
    }
  }

  [[noreturn]] void ReportFatalFailure(const std::string& message) {
    control_channel_.ReportFatalFailure(
        std::format("rank {} on {}: {}", control_channel_.rank(), base::GetHostName(), message));
  }

  ControlChannel& control_channel_;
  int gpu_index_;
  Event latest_event_ = MakeEvent();  // Recorded after the latest all-reduce.
  std::atomic<int64_t> enqueued_count_{0};
  // Only the watchdog uses these two.
  int64_t last_polled_count_ = 0;
  std::chrono::seconds stall_duration_{0};
  std::mutex nccl_mutex_;  // A communicator is not thread-safe.
  ncclComm_t communicator_ = nullptr;
  std::jthread watchdog_;
};

}  // namespace

std::unique_ptr<Reducer> MakeNcclReducer(World& world, int gpu_index) {
  return std::make_unique<NcclReducer>(world, gpu_index);
}

std::string GetNcclVersion() {
  int code = 0;
  CheckNcclCompletion(ncclGetVersion(&code));
  return std::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

}  // namespace wsdist::dist
