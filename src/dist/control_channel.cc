#include "dist/control_channel.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <list>
#include <utility>
#include <vector>

#include "base/log.h"

namespace wsdist::dist {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;
using std::chrono::nanoseconds;
using std::chrono::seconds;

constexpr seconds kResponseTimeout{3};
constexpr seconds kShutdownGracePeriod{2};
// MPI guarantees tags up to 32767. A request's tag encodes its type and its ID.
constexpr int kRequestIdCount = 4096;

// Requires the MPI lock. Does not wait for delivery, because the receiver may never receive it.
void SendAsync(std::string bytes, int rank, int tag, MPI_Comm communicator) {
  static auto& in_flight = *new std::list<std::pair<std::string, MPI_Request>>;
  std::erase_if(in_flight, [](auto& message) {
    int is_sent = 0;
    MPI_Test(&message.second, &is_sent, MPI_STATUS_IGNORE);
    return is_sent != 0;
  });
  auto& [payload, request] = in_flight.emplace_back(std::move(bytes), MPI_REQUEST_NULL);
  MPI_Isend(payload.data(), static_cast<int>(payload.size()), MPI_CHAR, rank, tag, communicator,
            &request);
}

struct Message {
  int sender;
  int tag;
  std::string text;
};

// Requires the MPI lock. The sender's responder thread drives the progress of a large message.
std::optional<Message> TryReceive(int rank, int tag, MPI_Comm communicator) {
  int has_arrived = 0;
  MPI_Status status;
  // MPI_Iprobe processes incoming messages only after it finds no match, so probe twice.
  for (int probe = 0; probe < 2 && has_arrived == 0; ++probe) {
    MPI_Iprobe(rank, tag, communicator, &has_arrived, &status);
  }
  if (has_arrived == 0) return std::nullopt;
  int length = 0;
  MPI_Get_count(&status, MPI_CHAR, &length);
  Message message{status.MPI_SOURCE, status.MPI_TAG, std::string(length, '\0')};
  MPI_Recv(message.text.data(), length, MPI_CHAR, message.sender, message.tag, communicator,
           MPI_STATUS_IGNORE);
  return message;
}

}  // namespace

bool PollUntil(const std::function<bool()>& is_done, nanoseconds timeout) {
  constexpr std::chrono::microseconds kSpinDuration{200};
  nanoseconds elapsed{0};
  for (auto last_poll_time = Clock::now(); !is_done();) {
    if (elapsed > timeout) return false;
    // Spins without yielding, which would lose a full time slice on a loaded machine.
    if (elapsed >= kSpinDuration) {
      std::this_thread::sleep_for(std::min<nanoseconds>(elapsed / 32, milliseconds(2)));
    }
    const auto now = Clock::now();
    elapsed += std::min<nanoseconds>(now - std::exchange(last_poll_time, now), milliseconds(250));
  }
  return true;
}

ControlChannel::ControlChannel(seconds stall_timeout) : stall_timeout_(stall_timeout) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  MPI_Comm_dup(MPI_COMM_WORLD, &request_communicator_);
  MPI_Comm_dup(MPI_COMM_WORLD, &response_communicator_);
  responder_thread_ = std::jthread([this](const std::stop_token& stop) { RunResponderLoop(stop); });
}

void ControlChannel::WaitUntil(std::string_view purpose, const std::function<bool()>& is_done) {
  waiting_ = true;
  while (!PollUntil(is_done, stall_timeout_)) {
    if (WaitForResponse(0, SendRequest(0, kRankState, ""), kResponseTimeout) == kRootOnlyWork)
      continue;
    const std::string stalled_ranks = FormatStalledRanks();
    if (is_done()) break;
    ReportFatalFailure(std::format("{} stalled: rank {} waited {} s for {}", stalled_ranks, rank_,
                                   stall_timeout_.count(), purpose));
  }
  waiting_ = false;
}

void ControlChannel::WaitForAll(std::string_view purpose, std::span<MPI_Request> requests) {
  WaitUntil(purpose, [&] {
    const auto lock = LockMpi();
    int is_complete = 0;
    MPI_Testall(static_cast<int>(requests.size()), requests.data(), &is_complete,
                MPI_STATUSES_IGNORE);
    return is_complete != 0;
  });
}

void ControlChannel::StartAndWait(std::string_view purpose,
                                  const std::function<void(MPI_Request*)>& start) {
  MPI_Request request = MPI_REQUEST_NULL;
  {
    const auto lock = LockMpi();
    start(&request);
  }
  WaitForAll(purpose, {&request, 1});
}

void ControlChannel::SetServiceHandler(std::function<int64_t(int64_t)> handler) {
  const std::scoped_lock lock(mutex_);
  service_handler_ = std::move(handler);
  service_changed_.notify_one();
}

int64_t ControlChannel::CallRootService(std::string_view purpose, int64_t request) {
  if (rank_ == 0) return HandleRequest(kService, std::to_string(request));
  const int tag = SendRequest(0, kService, std::to_string(request));
  std::optional<int64_t> response;
  WaitUntil(purpose, [&] { return (response = TryReceiveResponse(0, tag)).has_value(); });
  return *response;
}

void ControlChannel::ReportFailure(base::ExitCode code, const std::string& message) {
  const RequestType type = code == base::kExitBadInput ? kBadInput : kFailure;
  if (rank_ == 0) {
    HandleRequest(type, message);
    return;
  }
  // If the root rank is dead, staggered timeouts let one rank log the error and abort the others.
  const auto timeout = kResponseTimeout + milliseconds(500) * std::min(rank_, 8);
  if (WaitForResponse(0, SendRequest(0, type, message), timeout)) return;
  base::LogError(message);
  Abort(code);
}

void ControlChannel::ReportFatalFailure(const std::string& message) {
  ReportFailure(base::kExitFailure, message);
  if (rank_ == 0) Abort(LogFirstFailure().value());
  // The root rank aborts the job.
  std::this_thread::sleep_for(kShutdownGracePeriod + kResponseTimeout);
  Abort(base::kExitFailure);
}

std::optional<base::ExitCode> ControlChannel::LogFirstFailure() {
  const std::scoped_lock lock(mutex_);
  if (!failure_) return std::nullopt;
  if (!std::exchange(failure_logged_, true)) base::LogError(failure_->message);
  return failure_->code;
}

int ControlChannel::SendRequest(int rank, RequestType type, const std::string& text) {
  const auto lock = LockMpi();
  request_count_ = (request_count_ + 1) % kRequestIdCount;
  const int tag = request_count_ * kRequestTypeCount + type;
  SendAsync(text, rank, tag, request_communicator_);
  return tag;
}

std::optional<int64_t> ControlChannel::TryReceiveResponse(int rank, int tag) {
  const auto lock = LockMpi();
  const auto response = TryReceive(rank, tag, response_communicator_);
  return response ? std::optional<int64_t>(std::stoll(response->text)) : std::nullopt;
}

std::optional<int64_t> ControlChannel::WaitForResponse(int rank, int tag, nanoseconds timeout) {
  std::optional<int64_t> response;
  PollUntil([&] { return (response = TryReceiveResponse(rank, tag)).has_value(); }, timeout);
  return response;
}

void ControlChannel::RunResponderLoop(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (TryHandleRequest()) continue;
    std::unique_lock lock(mutex_);
    if (failure_ && Clock::now() - failure_->time > kShutdownGracePeriod) {
      lock.unlock();
      Abort(LogFirstFailure().value());
    }
    const bool is_serving = service_handler_ && size_ > 1;
    service_changed_.wait_for(lock, stop, milliseconds(is_serving ? 1 : 50),
                              [&] { return is_serving != (service_handler_ && size_ > 1); });
  }
}

bool ControlChannel::TryHandleRequest() {
  auto lock = LockMpi();
  const auto request = TryReceive(MPI_ANY_SOURCE, MPI_ANY_TAG, request_communicator_);
  if (!request) return false;
  lock.unlock();
  const int64_t response =
      HandleRequest(static_cast<RequestType>(request->tag % kRequestTypeCount), request->text);
  lock.lock();
  SendAsync(std::to_string(response), request->sender, request->tag, response_communicator_);
  return true;
}

int64_t ControlChannel::HandleRequest(RequestType type, const std::string& text) {
  if (type == kRankState) {
    if (in_root_only_work_) return kRootOnlyWork;
    return waiting_ ? kWaiting : kComputing;
  }
  const std::scoped_lock lock(mutex_);
  if (type == kService) return service_handler_ ? service_handler_(std::stoll(text)) : -1;
  if (!failure_) failure_ = {type == kBadInput ? base::kExitBadInput : base::kExitFailure, text};
  return 0;
}

// Lists the ranks that are not waiting in a collective, or that do not respond.
std::string ControlChannel::FormatStalledRanks() {
  std::vector<int> tags(size_);
  for (int rank = 0; rank < size_; ++rank) tags[rank] = SendRequest(rank, kRankState, "");
  const auto deadline = Clock::now() + kResponseTimeout;
  std::string ranks;
  for (int rank = 0; rank < size_; ++rank) {
    if (WaitForResponse(rank, tags[rank], deadline - Clock::now()) == kWaiting) continue;
    ranks += std::format("{}rank {}", ranks.empty() ? "" : ", ", rank);
  }
  return ranks.empty() ? "the link between the ranks" : ranks;
}

void ControlChannel::Abort(base::ExitCode code) {
  std::fflush(nullptr);
  if (size_ > 1) {
    const auto lock = LockMpi();
    MPI_Abort(MPI_COMM_WORLD, code);
  }
  std::_Exit(code);
}

}  // namespace wsdist::dist
