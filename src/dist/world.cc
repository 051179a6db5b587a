#include "dist/world.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <format>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "base/error.h"
#include "base/log.h"
#include "base/process.h"
#include "dist/control_channel.h"
#include "dist/cpu_affinity.h"
#include "dist/host_all_reduce.h"
#include "dist/launcher.h"

namespace wsdist::dist {
namespace {

// A task's exit code, with its result or error message.
struct TaskResult {
  base::ExitCode code = base::kExitSuccess;
  std::string text;
};

// A root rank failure that is rethrown on every rank. Its message already names the root rank.
class RootRankError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

TaskResult RunTask(const World& world, const std::function<std::string()>& task) {
  const std::string rank_prefix =
      world.size() > 1 ? std::format("rank {} on {}: ", world.rank(), base::GetHostName()) : "";
  try {
    return {base::kExitSuccess, task()};
  } catch (const base::InputError& error) {
    return {base::kExitBadInput, error.what()};
  } catch (const base::StopRequested& stop) {
    return {base::kExitStopped, stop.what()};
  } catch (const RootRankError& error) {
    return {base::kExitFailure, error.what()};
  } catch (const std::bad_alloc&) {
    return {base::kExitFailure, rank_prefix + "out of memory"};
  } catch (const std::exception& error) {
    return {base::kExitFailure, rank_prefix + error.what()};
  } catch (...) {
    return {base::kExitFailure, rank_prefix + "an exception of unknown type"};
  }
}

MPI_Comm DuplicateWorldCommunicator() {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  return copy;
}

struct LocalRankInfo {
  int rank = 0;
  int size = 1;
};

LocalRankInfo GetLocalRankInfo() {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  LocalRankInfo info;
  MPI_Comm_rank(host, &info.rank);
  MPI_Comm_size(host, &info.size);
  MPI_Comm_free(&host);
  return info;
}

}  // namespace

struct World::State {
  explicit State(std::chrono::seconds stall_timeout) : control_channel(stall_timeout) {}

  // Collective. It uses a separate communicator, because other ranks may be in any other
  // collective.
  int Shutdown(const TaskResult& result) {
    if (result.code == base::kExitBadInput || result.code == base::kExitFailure) {
      control_channel.ReportFailure(result.code, result.text);
    }
    std::fflush(nullptr);
    int code = result.code;
    const auto all_reduce_code = [&](MPI_Request* request) {
      MPI_Iallreduce(MPI_IN_PLACE, &code, 1, MPI_INT, MPI_MAX, shutdown_communicator, request);
    };
    control_channel.StartAndWait("job shutdown", all_reduce_code);
    // The root rank has received every report by now, and determines the exit code.
    control_channel.StopResponderThread();
    if (control_channel.rank() > 0) {
      code = base::kExitSuccess;
    } else if (const auto failure = control_channel.LogFirstFailure()) {
      code = *failure;
    } else if (result.code == base::kExitStopped) {
      base::LogInfo(result.text);
    }
    control_channel.StartAndWait("job shutdown", all_reduce_code);
    return code;
  }

  // These two call MPI, so they are initialized before the responder thread starts.
  LocalRankInfo local_rank_info = GetLocalRankInfo();
  MPI_Comm shutdown_communicator = DuplicateWorldCommunicator();
  ControlChannel control_channel;
  HostAllReduce host_all_reduce{control_channel};
  int core_count = 1;
};

World::World(std::chrono::seconds stall_timeout) : state_(std::make_unique<State>(stall_timeout)) {}

World::~World() = default;

int World::Run(std::chrono::seconds stall_timeout, const std::function<void(World&)>& job) {
  base::BlockStopSignal();
  PrepareForMpi();
  int thread_support = MPI_THREAD_SINGLE;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &thread_support);
  int code = base::kExitBadInput;
  {
    World world(stall_timeout);
    base::InitializeLogging(world.is_root());
    base::InstallStopSignalHandler();
    if (CheckWorldSize(world.size())) {
      code = world.state_->Shutdown(RunTask(world, [&] {
        if (thread_support < MPI_THREAD_SERIALIZED)
          throw base::InputError("this MPI library does not support MPI_THREAD_SERIALIZED");
        world.state_->core_count = ConfigureCpuAffinity(world);
        job(world);
        return "";
      }));
    }
  }
  MPI_Finalize();
  return code;
}

int World::rank() const { return state_->control_channel.rank(); }
int World::size() const { return state_->control_channel.size(); }
int World::local_rank() const { return state_->local_rank_info.rank; }
int World::local_size() const { return state_->local_rank_info.size; }
int World::core_count() const { return state_->core_count; }
ControlChannel& World::control_channel() { return state_->control_channel; }

std::string World::RunOnRootAndBroadcast(const std::function<std::string()>& task) {
  if (size() == 1) return task();
  TaskResult result;
  if (is_root()) {
    control_channel().SetRootOnlyWork(true);
    result = RunTask(*this, task);
    control_channel().SetRootOnlyWork(false);
  }
  const auto broadcast = [&](void* bytes, size_t size) {
    control_channel().StartAndWait("the root rank", [&](MPI_Request* request) {
      MPI_Ibcast(bytes, static_cast<int>(size), MPI_BYTE, 0, MPI_COMM_WORLD, request);
    });
  };
  std::array<size_t, 2> header = {static_cast<size_t>(result.code), result.text.size()};
  broadcast(header.data(), sizeof header);
  std::string& text = result.text;
  text.resize(header[1]);
  constexpr size_t kMaxBroadcastSize = std::numeric_limits<int>::max();
  for (size_t sent = 0; sent < text.size(); sent += kMaxBroadcastSize) {
    broadcast(&text[sent], std::min(kMaxBroadcastSize, text.size() - sent));
  }
  if (header[0] == base::kExitBadInput) throw base::InputError(text);
  if (header[0] == base::kExitStopped) throw base::StopRequested(text);
  if (header[0] == base::kExitFailure) throw RootRankError(text);
  return std::move(text);
}

std::vector<std::string> World::AllGather(const std::string& local_value) {
  constexpr std::string_view kPurpose = "an all-gather";
  const int64_t local_length = std::ssize(local_value);
  std::vector<int64_t> wide_lengths(size());
  control_channel().StartAndWait(kPurpose, [&](MPI_Request* request) {
    MPI_Iallgather(&local_length, 1, MPI_INT64_T, wide_lengths.data(), 1, MPI_INT64_T,
                   MPI_COMM_WORLD, request);
  });
  const int64_t total = std::reduce(wide_lengths.begin(), wide_lengths.end());
  if (total > std::numeric_limits<int>::max()) throw std::length_error("cannot gather over 2 GB");
  const std::vector<int> lengths(wide_lengths.begin(), wide_lengths.end());
  std::vector<int> offsets(size());
  std::exclusive_scan(lengths.begin(), lengths.end(), offsets.begin(), 0);
  std::string concatenated(total, '\0');
  control_channel().StartAndWait(kPurpose, [&](MPI_Request* request) {
    MPI_Iallgatherv(local_value.data(), lengths[rank()], MPI_CHAR, concatenated.data(),
                    lengths.data(), offsets.data(), MPI_CHAR, MPI_COMM_WORLD, request);
  });
  std::vector<std::string> parts(size());
  for (int rank = 0; rank < size(); ++rank)
    parts[rank] = concatenated.substr(offsets[rank], lengths[rank]);
  return parts;
}

void World::AllReduceSum(std::span<float> values) { state_->host_all_reduce.AllReduceSum(values); }

void World::WaitAtBarrier() {
  control_channel().StartAndWait(
      "a barrier", [](MPI_Request* request) { MPI_Ibarrier(MPI_COMM_WORLD, request); });
}

World::ControlFlags World::AllReduceControlFlags(bool request_save) {
  std::array<int, 2> flags = {base::IsStopRequested(), request_save};
  if (size() > 1) {
    control_channel().StartAndWait("the next step", [&](MPI_Request* request) {
      MPI_Iallreduce(MPI_IN_PLACE, flags.data(), flags.size(), MPI_INT, MPI_MAX, MPI_COMM_WORLD,
                     request);
    });
  }
  return {.should_stop = flags[0] != 0, .should_save = flags[1] != 0};
}

}  // namespace wsdist::dist
