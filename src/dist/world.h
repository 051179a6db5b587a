#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace wsdist::dist {

class ControlChannel;

// The ranks of one job. A single process runs the same code with one rank. Every rank must make
// collective calls in the same order. They abort the job if a rank exceeds the stall timeout.
class World {
 public:
  // Initializes MPI, runs `job` and returns the exit code. An exception from `job` on any rank
  // terminates all ranks with one error message. Call it once, from the main thread.
  static int Run(std::chrono::seconds stall_timeout, const std::function<void(World&)>& job);

  int rank() const;
  int size() const;
  bool is_root() const { return rank() == 0; }
  // Among the ranks on this host.
  int local_rank() const;
  int local_size() const;
  // The number of cores allocated to this rank.
  int core_count() const;

  // Collective. Runs `task` on the root rank only, without a timeout, and broadcasts its result. An
  // exception from `task` is rethrown on every rank.
  std::string RunOnRootAndBroadcast(const std::function<std::string()>& task);
  // Collective. Returns every rank's `local_value`, indexed by rank.
  std::vector<std::string> AllGather(const std::string& local_value);
  // Collective. Sums host memory in place, with bitwise identical results on all ranks.
  void AllReduceSum(std::span<float> values);

  // Collective. Returns once every rank has called it.
  void WaitAtBarrier();

  struct ControlFlags {
    bool should_stop = false;  // At least one rank has received SIGUSR1.
    bool should_save = false;  // At least one rank has requested a checkpoint.
  };
  // Collective, and cheap enough for every step.
  ControlFlags AllReduceControlFlags(bool request_save = false);

  // For use within src/dist.
  ControlChannel& control_channel();

 private:
  struct State;
  explicit World(std::chrono::seconds stall_timeout);
  ~World();

  std::unique_ptr<State> state_;
};

}  // namespace wsdist::dist
