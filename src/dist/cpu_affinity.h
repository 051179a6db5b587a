#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace wsdist::dist {

class World;

// Collective. Removes mpirun's default binding if it leaves cores idle, and returns the thread
// count for this rank.
int ConfigureCpuAffinity(World& world);

// The IDs of the cores that a process may run on, in ascending order.
using CoreSet = std::vector<int>;

// Divides each of `own_cores` equally among the host's ranks that may run on it, and returns this
// rank's total. `rank_core_sets` includes this rank.
double ComputeCoreAllocation(const CoreSet& own_cores, std::span<const CoreSet> rank_core_sets);

// Returns the minimum CPU quota, in cores, of this process's cgroups (version 1 or 2).
std::optional<double> ReadCpuQuota(const std::filesystem::path& root = "/");

}  // namespace wsdist::dist
