#pragma once

#include <filesystem>
#include <vector>

#include "run/experiment_grid.h"

// The results.jsonl of an experiment directory, which any number of experiments may share.
namespace wsdist::run {

// Returns the latest result for each system, budget and seed, or none if there is no file.
std::vector<RunResult> ReadRunResults(const std::filesystem::path& experiment_directory);

// Appends a line under a lock, unless `result` equals the latest one for its system, budget and
// seed. Never changes an existing line. Call it on the root rank.
void AppendRunResult(const std::filesystem::path& experiment_directory, const RunResult& result);

}  // namespace wsdist::run
