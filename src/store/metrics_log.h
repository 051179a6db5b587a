#pragma once

#include <cstdint>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "store/stage_directory.h"

namespace wsdist::store {

using MetricValues = std::map<std::string, double>;

// A training stage's metrics, as JSON Lines and as a TensorBoard event file. Checkpoints hold the
// lines so far, and a resume rewrites both files from them, so no step is lost or duplicated.
class MetricsLog {
 public:
  // `saved_state` is a checkpoint's SerializeState(), or null at a stage's start.
  MetricsLog(const StageDirectory& directory, const nlohmann::json& saved_state);

  // `sums` are over `steps` steps.
  void Add(const MetricValues& sums, int64_t steps);
  // Writes the means since the last line, and the `current` values. Throws std::system_error.
  void WriteLine(int64_t step, const MetricValues& current);

  nlohmann::json SerializeState() const;

 private:
  void Append(const nlohmann::json& line);

  std::filesystem::path directory_;
  std::ofstream lines_file_;
  std::ofstream event_file_;
  std::vector<nlohmann::json> lines_;
  MetricValues sums_;
  int64_t step_count_ = 0;
};

// Returns the complete lines of a stage, which may be training. Throws InputError if corrupt.
std::vector<nlohmann::json> ReadMetrics(const StageDirectory& directory);

}  // namespace wsdist::store
