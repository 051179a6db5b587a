#include "dist/launcher.h"

#include <sys/prctl.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <format>
#include <thread>

#include "base/launcher_environment.h"
#include "base/log.h"

namespace wsdist::dist {

void PrepareForMpi() {
  // Only under a launcher, because a job that runs under nohup must outlive its shell.
  if (base::ReadLauncherInfo()) prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (base::IsSingleHostLaunch()) {
    // Probing for networks is slow and can print warnings. Open MPI 4 and 5 both accept "vader" for
    // the shared-memory transport.
    setenv("OMPI_MCA_pml", "ob1", /*replace=*/0);
    setenv("OMPI_MCA_btl", "self,vader", /*replace=*/0);
  }
}

bool CheckWorldSize(int world_size) {
  const auto launcher_info = base::ReadLauncherInfo();
  if (!launcher_info || launcher_info->world_size == 1 || world_size > 1) return true;
  if (launcher_info->rank > 0) {
    // If this rank exited first, the launcher could kill rank 0 before it logs the error.
    std::this_thread::sleep_for(std::chrono::seconds(2));
  } else if (launcher_info->is_srun) {
    base::LogError(std::format(
        "srun started {} tasks, but MPI sees each alone; start them with mpirun, or with srun "
        "--mpi=pmix if srun --mpi=list has it",
        launcher_info->world_size));
  } else {
    base::LogError(std::format(
        "mpirun started {} ranks, but MPI sees each alone; use the mpirun of the MPI that wsdist "
        "was built with",
        launcher_info->world_size));
  }
  return false;
}

}  // namespace wsdist::dist
