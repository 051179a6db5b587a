#include "dist/cpu_affinity.h"

#include <gtest/gtest.h>

#include "base/files.h"
#include "base/temporary_directory.h"
#include "dist/gpu.h"

namespace wsdist::dist {
namespace {

TEST(CoreAllocationTest, DividesSharedCoresAmongRanks) {
  const std::vector<CoreSet> ranks = {{0, 1, 2, 3}, {0, 1, 2, 3}, {4, 5, 6}, {6}};
  EXPECT_EQ(ComputeCoreAllocation(ranks[0], ranks), 2);
  EXPECT_EQ(ComputeCoreAllocation(ranks[2], ranks), 2.5);
  EXPECT_EQ(ComputeCoreAllocation(ranks[3], ranks), 0.5);
}

TEST(CpuQuotaTest, ReturnsMinimumOverAncestorCgroups) {
  const base::TemporaryDirectory root;
  base::WriteFileAtomically(root / "proc/self/cgroup", "0::/job/step/task\n");
  base::WriteFileAtomically(root / "sys/fs/cgroup/job/step/task/cpu.max", "max 100000\n");
  EXPECT_EQ(ReadCpuQuota(root.path()), std::nullopt);
  base::WriteFileAtomically(root / "sys/fs/cgroup/job/step/cpu.max", "800000 100000\n");
  base::WriteFileAtomically(root / "sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(ReadCpuQuota(root.path()), 2.5);
}

TEST(CpuQuotaTest, ReadsVersion1CgroupMountedAtContainerRoot) {
  const base::TemporaryDirectory root;
  base::WriteFileAtomically(root / "proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n");
  base::WriteFileAtomically(root / "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  base::WriteFileAtomically(root / "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(ReadCpuQuota(root.path()), std::nullopt);
  base::WriteFileAtomically(root / "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000\n");
  EXPECT_EQ(ReadCpuQuota(root.path()), 3);
}

TEST(SelectGpuTest, AssignsVisibleDevicesRoundRobin) {
  EXPECT_EQ(SelectGpu(3, 8), 3);
  EXPECT_EQ(SelectGpu(3, 1), 0);
  EXPECT_EQ(SelectGpu(3, 2), 1);
  EXPECT_EQ(SelectGpu(0, 0), -1);
}

TEST(LibraryVersionsTest, ReportsMpiVersionBeforeInitialization) {
  EXPECT_NE(GetCommunicationLibraryVersions().mpi.find("MPI"), std::string::npos);
}

}  // namespace
}  // namespace wsdist::dist
