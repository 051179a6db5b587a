#include "base/launcher_environment.h"

#include "base/environment.h"

namespace wsdist::base {
namespace {

std::optional<int64_t> GetMpiRank() {
  return GetEnvironmentInteger({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"});
}

}  // namespace

std::optional<LauncherInfo> ReadLauncherInfo() {
  // Inside Slurm mpirun starts its daemons with srun, so mpirun's own variables come first.
  if (const auto world_size = GetEnvironmentInteger({"OMPI_COMM_WORLD_SIZE"})) {
    return LauncherInfo{false, *world_size, GetMpiRank().value_or(0),
                        GetEnvironmentInteger({"OMPI_COMM_WORLD_LOCAL_SIZE"}) == world_size};
  }
  if (const auto world_size = GetEnvironmentInteger({"SLURM_STEP_NUM_TASKS"}); world_size > 1) {
    return LauncherInfo{true, *world_size, GetEnvironmentInteger({"SLURM_PROCID"}).value_or(0),
                        GetEnvironmentInteger({"SLURM_STEP_NUM_NODES"}) == 1};
  }
  if (const auto rank = GetMpiRank()) {
    return LauncherInfo{false, GetEnvironmentInteger({"PMI_SIZE"}).value_or(1), *rank, false};
  }
  return std::nullopt;
}

bool IsSingleHostLaunch() { return ReadLauncherInfo().value_or(LauncherInfo()).is_single_host; }

bool IsRootRank() { return GetMpiRank().value_or(0) == 0; }

}  // namespace wsdist::base
