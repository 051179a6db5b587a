#pragma once

#include <cstdint>
#include <optional>

// What mpirun, srun or another launcher has set in this process's environment. It is known
// before MPI starts, and in programs that don't link it.
namespace wsdist::base {

struct LauncherInfo {
  bool is_srun = false;
  int64_t world_size = 1;  // Also 1 if the launcher does not set it.
  int64_t rank = 0;
  bool is_single_host = true;  // False if the launcher does not set it.
};
// Returns std::nullopt if no launcher started this process.
std::optional<LauncherInfo> ReadLauncherInfo();

// Whether all ranks are known to be on this host, so that MPI needs no network.
bool IsSingleHostLaunch();

// False for all but one of the processes that would make one MPI job.
bool IsRootRank();

}  // namespace wsdist::base
