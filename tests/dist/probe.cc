// Exercises src/dist and the run directory for test_ranks.py, as in `dist_probe chunks 100 7 10`.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <map>
#include <optional>
#include <stdexcept>
#include <thread>

#include "base/environment.h"
#include "base/error.h"
#include "base/process.h"
#include "base/random.h"
#include "dist/chunk_scheduler.h"
#include "dist/reducer.h"
#include "store/run_directory.h"

namespace wsdist::dist {
namespace {

using Arguments = std::vector<std::string>;
using Clock = std::chrono::steady_clock;

void PrintLine(const std::string& line) {
  std::fputs((line + '\n').c_str(), stdout);
  std::fflush(stdout);
}

void Sleep(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

void WaitForFile(const std::string& file) {
  while (!std::filesystem::exists(file)) Sleep(10);
}

[[noreturn]] void StepUntilStopped(World& world) {
  while (!world.AllReduceControlFlags().should_stop) Sleep(5);
  throw base::StopRequested("stopped with the work saved");
}

void InjectFault(const std::string& fault_type) {
  if (fault_type == "input") throw base::InputError("pairs.csv:3: unclosed bracket");
  if (fault_type == "throw") throw std::runtime_error("the loss is not finite");
  if (fault_type == "kill") raise(SIGKILL);
  if (fault_type == "freeze") raise(SIGSTOP);
  if (fault_type == "hang") WaitForFile("never");
  if (fault_type == "slow") Sleep(3500);
}

void RunDescribe(World& world, const Arguments& /*arguments*/) {
  const auto parts = world.AllGather(std::string(world.rank(), 'x'));
  const std::string broadcast_value =
      world.RunOnRootAndBroadcast([] { return std::string(1'000'000, 'w') + '\0'; });
  const auto flags = world.AllReduceControlFlags(world.rank() == world.size() - 1);
  PrintLine(nlohmann::json({{"rank", world.rank()},
                            {"local_rank", world.local_rank()},
                            {"cores", world.core_count()},
                            {"parts", parts},
                            {"from_root", broadcast_value.size()},
                            {"save", flags.should_save},
                            {"stop", flags.should_stop}})
                .dump());
}

// COUNT
void RunSum(World& world, const Arguments& arguments) {
  const auto make_values = [&](int rank) {
    base::Random random(1, rank);
    std::vector<float> values(std::stoul(arguments.at(0)));
    for (float& value : values) value = (random.Uniform() - 0.5F) * static_cast<float>(rank + 1);
    return values;
  };
  std::vector<float> values = make_values(world.rank());
  const auto reducer = MakeReducer(world, -1);
  reducer->AllReduceSum(values, nullptr);
  reducer->Synchronize();
  std::vector<float> expected = make_values(0);
  for (int rank = 1; rank < world.size(); ++rank) {
    std::ranges::transform(expected, make_values(rank), expected.begin(), std::plus());
  }
  PrintLine(values == expected ? "exact" : "wrong");
}

// COUNT REPEATS. Prints the median milliseconds per collective call, and per copy of the values.
void RunTime(World& world, const Arguments& arguments) {
  std::vector<float> values(std::stoul(arguments.at(0)));
  std::vector<float> copy(values.size());
  const auto measure = [&](const std::string& name, const std::function<void()>& call) {
    std::vector<double> times(std::stoi(arguments.at(1)));
    for (double& milliseconds : times) {
      world.AllReduceControlFlags();
      const auto start = Clock::now();
      call();
      milliseconds = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
    }
    std::ranges::sort(times);
    if (world.is_root()) PrintLine(std::format("{} {:.4f} ms", name, times[times.size() / 2]));
  };
  measure("control_flags", [&] { world.AllReduceControlFlags(); });
  measure("sum", [&] { world.AllReduceSum(values); });
  measure("copy", [&] { copy = values; });
}

// ITEMS CHUNK_SIZE MILLISECONDS [GATE]. The root rank's chunks block until the file GATE exists.
void RunChunks(World& world, const Arguments& arguments) {
  std::optional<store::RunDirectory> run;
  const store::StageDirectory directory(world.RunOnRootAndBroadcast([&] {
    return run.emplace("run", "")
        .OpenStage("annotate", {{"items", arguments.at(0)}})
        .path()
        .string();
  }));
  DistributeChunks(
      world,
      {.stage = "annotate",
       .unit = "MRs",
       .item_count = std::stol(arguments.at(0)),
       .chunk_size = std::stol(arguments.at(1)),
       .is_finished = [&](const Chunk& chunk) { return directory.HasChunk(chunk.index); },
       .process_chunk =
           [&](const Chunk& chunk) {
             if (world.is_root() && arguments.size() > 3) WaitForFile(arguments[3]);
             Sleep(std::stoi(arguments.at(2)));
             store::ArtifactWriter(directory.chunk_path(chunk.index), "chunk").Commit();
             PrintLine(std::format("{} {} {} {}", chunk.begin, chunk.end, world.rank(), getpid()));
           }});
}

// FAULT_TYPE RANK|all|root_only [busy]. The other ranks step, or with `busy` block outside any
// collective call.
void RunFault(World& world, const Arguments& arguments) {
  const std::string& target = arguments.at(1);
  if (target == "root_only") {
    world.RunOnRootAndBroadcast([&] {
      InjectFault(arguments[0]);
      return "";
    });
    return;
  }
  if (target == "all" || std::stoi(target) == world.rank()) InjectFault(arguments[0]);
  if (arguments.size() > 2) WaitForFile("never");
  StepUntilStopped(world);
}

// Locks the run directory, prints each rank's process ID and steps until it is stopped.
void RunHold(World& world, const Arguments& /*arguments*/) {
  std::optional<store::RunDirectory> run;
  world.RunOnRootAndBroadcast([&] {
    run.emplace("run", "");
    return "";
  });
  PrintLine(std::to_string(getpid()));
  StepUntilStopped(world);
}

// FILE. Writes an artifact with one entry of each kind.
void RunWrite(World& /*world*/, const Arguments& arguments) {
  store::ArtifactWriter writer(arguments.at(0), "sample");
  writer.Write<float>("layer/weight", std::vector{1.F, 2.F, 3.F, 4.F, 5.F, 6.F},
                      std::vector<int64_t>{2, 3});
  writer.Write<int32_t>("none", {});
  writer.WriteJson("settings", {{"seed", 7}});
  base::StringTable texts;
  for (const char* text : {"£5", "", "café"}) texts.Add(text);
  writer.WriteStrings("texts", texts);
  writer.Commit();
}

}  // namespace
}  // namespace wsdist::dist

int main(int argc, char** argv) {
  wsdist::base::BlockStopSignal();
  if (std::getenv("PROBE_EARLY_SIGNAL") != nullptr) {  // Simulates a signal during program loading.
    unsetenv("PROBE_EARLY_SIGNAL");
    kill(getpid(), SIGUSR1);
    execv(argv[0], argv);
  }
  const std::map<std::string, void (*)(wsdist::dist::World&, const wsdist::dist::Arguments&)>
      commands = {{"describe", wsdist::dist::RunDescribe}, {"sum", wsdist::dist::RunSum},
                  {"time", wsdist::dist::RunTime},         {"chunks", wsdist::dist::RunChunks},
                  {"fault", wsdist::dist::RunFault},       {"hold", wsdist::dist::RunHold},
                  {"write", wsdist::dist::RunWrite}};
  if (argc < 2) return wsdist::base::kExitBadInput;
  const std::chrono::seconds stall_timeout(
      wsdist::base::GetEnvironmentInteger({"PROBE_STALL_TIMEOUT"}).value_or(120));
  return wsdist::dist::World::Run(stall_timeout, [&](wsdist::dist::World& world) {
    commands.at(argv[1])(world, {argv + 2, argv + argc});
  });
}
