#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wsdist::run {

// A row of the table: a name, and the settings that make it.
struct SystemConfig {
  std::string name;
  nlohmann::json config_overrides;
};

struct ExperimentGrid {
  std::vector<SystemConfig> systems;
  std::vector<int64_t> budgets;  // Labelled pairs. 0 takes all.
  std::vector<uint64_t> seeds;
};

// One run of a grid.
struct RunResult {
  std::string system;
  int64_t budget = 0;
  uint64_t seed = 0;
  nlohmann::json scores;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunResult, system, budget, seed, scores)

inline constexpr const char* kRunResultsFile = "results.jsonl";

// One score, over the seeds.
struct MeanAndStddev {
  double mean = 0;
  std::optional<double> stddev;  // Of a sample, and so absent for one seed.
};

// The runs of one system on one budget.
struct GridRow {
  std::string system;
  int64_t budget = 0;
  int64_t run_count = 0;
  std::map<std::string_view, MeanAndStddev> scores = {};

  std::string FormatBudget() const { return budget == 0 ? "all" : std::to_string(budget); }
  // As in "42.0 ± 2.0", or "" for a score that it lacks.
  std::string FormatScore(std::string_view key) const;
};

struct GridTable {
  explicit GridTable(const std::vector<RunResult>& outcomes);

  std::vector<std::pair<std::string_view, std::string_view>> columns;  // Keys and titles.
  std::vector<GridRow> rows;
};

// Markdown, with a row for each budget and system: each score's mean and, over several seeds, its
// standard deviation.
std::string FormatResultsTable(const std::vector<RunResult>& outcomes);

}  // namespace wsdist::run
