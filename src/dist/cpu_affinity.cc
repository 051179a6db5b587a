#include "dist/cpu_affinity.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>
#include <string>
#include <string_view>

#include "base/environment.h"
#include "base/process.h"
#include "dist/world.h"

namespace wsdist::dist {
namespace {

namespace fs = std::filesystem;

CoreSet GetAllowedCores(pid_t process_id) {
  cpu_set_t mask;
  CoreSet cores;
  if (sched_getaffinity(process_id, sizeof mask, &mask) != 0) return cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores.push_back(core);
  }
  return cores;
}

void BindAllThreads(const CoreSet& cores) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int core : cores) CPU_SET(core, &mask);
  for (const fs::path& thread : fs::directory_iterator("/proc/self/task")) {
    sched_setaffinity(std::stoi(thread.filename()), sizeof mask, &mask);
  }
}

// Returns whether this rank's parent is Open MPI's launcher and has no binding option. The launcher
// does not export that information, so this reads its command line and environment.
bool HasDefaultBinding() {
  constexpr std::array<std::string_view, 6> kLaunchers = {"prterun", "prted",   "mpirun",
                                                          "mpiexec", "orterun", "orted"};
  constexpr std::array<std::string_view, 7> kBindingOptions = {
      "bind-to", "binding_policy", "cpu-set", "cpu-list", "rankfile", "pe=", "pe-list="};
  std::ifstream command(std::format("/proc/{}/cmdline", getppid()));
  std::string token;
  std::getline(command, token, '\0');
  if (!std::ranges::contains(kLaunchers, fs::path(token).stem().string())) return false;
  std::ifstream environment(std::format("/proc/{}/environ", getppid()));
  while (std::getline(environment, token, '\0')) {
    if (token.contains("_binding_policy=")) return false;
  }
  const char* program = std::getenv("OMPI_COMMAND");
  while (std::getline(command, token, '\0')) {
    if (program != nullptr && fs::path(token).filename() == program) break;
    std::ranges::transform(token, token.begin(), [](unsigned char c) { return std::tolower(c); });
    for (const std::string_view option : kBindingOptions) {
      if (token.contains(option)) return false;
    }
  }
  return true;
}

std::vector<CoreSet> GatherHostCoreSets(World& world) {
  const std::string host = base::GetHostName() + '\n';
  std::string own_message = host;
  for (const int core : GetAllowedCores(0)) own_message += std::format("{} ", core);
  std::vector<CoreSet> rank_core_sets;
  for (const std::string& rank_message : world.AllGather(own_message)) {
    if (!rank_message.starts_with(host)) continue;
    std::istringstream cores(rank_message.substr(host.size()));
    rank_core_sets.emplace_back(std::istream_iterator<int>(cores), std::istream_iterator<int>());
  }
  return rank_core_sets;
}

std::optional<double> ReadCgroupQuota(const fs::path& group) {
  double quota = 0;  // "max" or -1 means unlimited.
  double period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

double ComputeCoreAllocation(const CoreSet& own_cores, std::span<const CoreSet> rank_core_sets) {
  double allocation = 0;
  for (const int core : own_cores) {
    const auto has_core = [&](const CoreSet& set) { return std::ranges::binary_search(set, core); };
    allocation += 1.0 / static_cast<double>(
                            std::max<int64_t>(std::ranges::count_if(rank_core_sets, has_core), 1));
  }
  return allocation;
}

std::optional<double> ReadCpuQuota(const fs::path& root) {
  std::optional<double> min_quota;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string hierarchy_id;
  std::string controllers;
  std::string path;
  while (
      std::getline(std::getline(std::getline(groups, hierarchy_id, ':'), controllers, ':'), path)) {
    const bool is_version_1 = !controllers.empty();
    if (is_version_1 && !std::format(",{},", controllers).contains(",cpu,")) continue;
    fs::path group = root / (is_version_1 ? "sys/fs/cgroup/cpu" : "sys/fs/cgroup");
    for (const fs::path& part : fs::path(path)) {
      if (part != "/") group /= part;
      const auto quota = ReadCgroupQuota(group);
      if (quota && (!min_quota || quota < min_quota)) min_quota = quota;
    }
  }
  return min_quota;
}

int ConfigureCpuAffinity(World& world) {
  // Only the ranks on mpirun's own host can see its options.
  const auto binding_modes = world.AllGather(HasDefaultBinding() ? "default" : "");
  std::set<int> used_cores;
  for (const CoreSet& cores : GatherHostCoreSets(world))
    used_cores.insert(cores.begin(), cores.end());
  const CoreSet allowed = GetAllowedCores(getppid());
  if (!std::ranges::contains(binding_modes, "") && !std::ranges::includes(used_cores, allowed)) {
    BindAllThreads(allowed);
  }

  double allocation = ComputeCoreAllocation(GetAllowedCores(0), GatherHostCoreSets(world));
  if (const auto quota = ReadCpuQuota())
    allocation = std::min(allocation, *quota / world.local_size());
  // Some clusters do not confine a job to its allocated cores.
  if (const auto slurm_core_count = base::GetEnvironmentInteger({"SLURM_CPUS_ON_NODE"})) {
    allocation = std::min(allocation, static_cast<double>(*slurm_core_count) / world.local_size());
  }
  constexpr double kEpsilon = 1e-6;
  return std::max(static_cast<int>(allocation + kEpsilon), 1);
}

}  // namespace wsdist::dist
