#include "run/experiment_results.h"

#include <algorithm>
#include <memory>
#include <string>
#include <tuple>

#include "base/files.h"
#include "store/directory_lock.h"
#include "store/json_lines.h"

namespace wsdist::run {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

auto GetRunKey(const RunResult& result) {
  return std::tie(result.system, result.budget, result.seed);
}

}  // namespace

std::vector<RunResult> ReadRunResults(const fs::path& experiment_directory) {
  const fs::path file = experiment_directory / kRunResultsFile;
  std::vector<RunResult> results;
  if (!fs::exists(file)) return results;
  store::ReadJsonLines(file, [&](const json& line) {
    const auto result = line.get<RunResult>();
    const auto earlier = std::ranges::find(results, GetRunKey(result), GetRunKey);
    (earlier == results.end() ? results.emplace_back() : *earlier) = result;
  });
  return results;
}

void AppendRunResult(const fs::path& experiment_directory, const RunResult& result) {
  // O_APPEND is not atomic on NFS. The lock has its own directory, because a run may hold
  // `experiment_directory` for hours.
  const fs::path lock_directory = experiment_directory / ".results.lock";
  fs::create_directories(lock_directory);
  std::unique_ptr<store::DirectoryLock> lock;
  while (!lock) lock = store::DirectoryLock::TryAcquire(lock_directory).lock;

  const std::string line = json(result).dump();
  const auto equals_result = [&](const RunResult& other) { return json(other).dump() == line; };
  if (std::ranges::any_of(ReadRunResults(experiment_directory), equals_result)) return;
  const fs::path file = experiment_directory / kRunResultsFile;
  std::string lines = fs::exists(file) ? base::ReadFile(file) : "";
  if (!lines.empty() && !lines.ends_with('\n')) lines += '\n';
  base::WriteFileAtomically(file, lines + line + '\n');
}

}  // namespace wsdist::run
