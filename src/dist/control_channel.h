#pragma once

#include <mpi.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>

#include "base/error.h"

namespace wsdist::dist {

// Polls `is_done`, spinning first and then backing off in proportion to the elapsed time. Returns
// false after `timeout`, which excludes time during which the process was suspended.
bool PollUntil(const std::function<bool()>& is_done, std::chrono::nanoseconds timeout);

// Waits with stall detection, and failure reports between ranks, independent of their main threads:
// a responder thread on each rank handles requests from the others. MPI calls are serialized by a
// mutex, so they must not block on another rank.
class ControlChannel {
 public:
  // Collective.
  explicit ControlChannel(std::chrono::seconds stall_timeout);

  int rank() const { return rank_; }
  int size() const { return size_; }
  std::chrono::seconds stall_timeout() const { return stall_timeout_; }

  // Every MPI call requires this lock.
  std::unique_lock<std::mutex> LockMpi() { return std::unique_lock(mpi_mutex_); }
  // These abort the job after `stall_timeout`, with an error that names `purpose` and the stalled
  // ranks.
  void WaitUntil(std::string_view purpose, const std::function<bool()>& is_done);
  void WaitForAll(std::string_view purpose, std::span<MPI_Request> requests);
  // Calls `start` under the MPI lock, and waits for the request that it creates.
  void StartAndWait(std::string_view purpose, const std::function<void(MPI_Request*)>& start);

  // During root-only work, the stall timeout does not apply as long as the root rank responds.
  void SetRootOnlyWork(bool is_active) { in_root_only_work_ = is_active; }

  // Root rank only. `handler` serves CallRootService until it is replaced. Calls are serialized,
  // and may run on any thread. Without a handler, the response is -1.
  void SetServiceHandler(std::function<int64_t(int64_t)> handler);
  int64_t CallRootService(std::string_view purpose, int64_t request);

  // Reports to the root rank, which aborts the job unless all ranks exit within a grace period.
  void ReportFailure(base::ExitCode code, const std::string& message);
  // Like ReportFailure, but callable from any thread, for a rank that cannot unwind its stack.
  [[noreturn]] void ReportFatalFailure(const std::string& message);
  // Root rank only. Logs the first reported failure, if any, and returns its exit code.
  std::optional<base::ExitCode> LogFirstFailure();

  // Call before MPI_Finalize.
  void StopResponderThread() { responder_thread_ = {}; }

 private:
  enum RequestType : int { kRankState, kService, kFailure, kBadInput, kRequestTypeCount };
  enum RankState : int64_t { kComputing, kWaiting, kRootOnlyWork };
  struct Failure {
    base::ExitCode code;
    std::string message;
    std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
  };

  // Returns the tag of the response.
  int SendRequest(int rank, RequestType type, const std::string& text);
  std::optional<int64_t> TryReceiveResponse(int rank, int tag);
  std::optional<int64_t> WaitForResponse(int rank, int tag, std::chrono::nanoseconds timeout);
  void RunResponderLoop(const std::stop_token& stop);
  bool TryHandleRequest();
  int64_t HandleRequest(RequestType type, const std::string& text);
  std::string FormatStalledRanks();
  [[noreturn]] void Abort(base::ExitCode code);

  std::chrono::seconds stall_timeout_;
  int rank_ = 0;
  int size_ = 1;
  MPI_Comm request_communicator_ = MPI_COMM_NULL;
  MPI_Comm response_communicator_ = MPI_COMM_NULL;
  std::mutex mpi_mutex_;
  int request_count_ = 0;
  std::atomic<bool> waiting_{false};
  std::atomic<bool> in_root_only_work_{false};

  std::mutex mutex_;  // Guards the following.
  std::condition_variable_any service_changed_;
  std::function<int64_t(int64_t)> service_handler_;
  std::optional<Failure> failure_;
  bool failure_logged_ = false;

  std::jthread responder_thread_;
};

}  // namespace wsdist::dist
