#include "experiment/experiment.h"

#include <algorithm>
#include <format>

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/random.h"
#include "run/experiment_results.h"
#include "run/system_variant.h"
#include "weak/stages/stage_graph.h"

namespace wsdist::experiment {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

run::RunInputs ReadInputs(const json& overrides, const fs::path& run_dir) {
  run::SavedSettings settings({}, run_dir);
  settings.ApplyOverrides(overrides, 0);
  return run::ReadRunInputs(settings.GetConfig(), settings.files);
}

// Returns the split's directory, which is `run_dir`/split unless that holds other data.
fs::path WritePaperSplit(const run::PairTable& pairs, const fs::path& run_dir) {
  std::vector<std::string> rows;
  rows.reserve(pairs.size());
  for (int64_t i = 0; i < pairs.size(); ++i)
    rows.push_back(json{{"mr", pairs.mrs[i]}, {"text", pairs.texts[i]}}.dump() + "\n");
  base::Random(0, "split").Shuffle(rows);
  std::map<std::string, std::string> contents;  // By file name.
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t eighth = 8 * i / rows.size();
    const char* held_out_name = eighth == 6 ? "dev.jsonl" : "test.jsonl";
    contents[eighth < 6 ? "train.jsonl" : held_out_name] += rows[i];
  }
  fs::path directory = fs::absolute(run_dir / "split").lexically_normal();
  const bool holds_other_data = std::ranges::any_of(contents, [&](const auto& file) {
    return fs::exists(directory / file.first) &&
           base::ReadFile(directory / file.first) != file.second;
  });
  if (holds_other_data) directory += "-" + base::ComputeSha256(json(contents).dump()).substr(0, 8);
  for (const auto& [name, lines] : contents) {
    if (!fs::exists(directory / name)) base::WriteFileAtomically(directory / name, lines);
  }
  return directory;
}

void UsePaperSplit(dist::World& world, pipeline::PipelineOptions& options) {
  json& overrides = options.config_overrides;
  if (!overrides.contains("labeled") || overrides.contains("test")) {
    throw base::InputError(
        "--paper_split takes its test set from --labeled, so it needs that and no --test");
  }
  const fs::path directory = world.RunOnRootAndBroadcast([&] {
    return WritePaperSplit(ReadInputs(overrides, options.run_dir).labeled.front().pairs,
                           options.run_dir)
        .string();
  });
  overrides["labeled"] = directory / "train.jsonl";
  overrides["test"] = directory / "test.jsonl";
  overrides.emplace("pool_by", "all");
  for (const std::string_view name : run::kFileOptionNames) overrides.erase(name);
}

// Rejects an invalid system, budget or input file before the first run trains.
void CheckGrid(const pipeline::PipelineOptions& options, const run::ExperimentGrid& grid) {
  std::set<json> checked_inputs;
  for (const run::SystemConfig& system : grid.systems) {
    json overrides = options.config_overrides;
    overrides.update(system.config_overrides);
    overrides["labeled_count"] = std::ranges::max(grid.budgets);
    const run::PipelineConfig settings = run::ResolveConfig(overrides, 0);
    if (run::GetSystemVariant(settings.system).has_student) run::CheckStudentSettings(settings);
    json paths;
    for (const std::string_view name : run::kFileSettings)
      paths.push_back(run::GetSettingPaths(overrides, name));
    if (!settings.labeled.empty() && checked_inputs.insert(paths).second)
      ReadInputs(overrides, options.run_dir);
  }
}

json RunAndReadScores(dist::World& world, const pipeline::PipelineOptions& options,
                      const nn::ComputeOptions& compute_options) {
  pipeline::PipelineContext context(world, options, compute_options);
  const store::StageDirectory evaluate = weak::StageGraph(context).RunEvaluate();
  return json::parse(world.RunOnRootAndBroadcast([&] {
    return store::ArtifactReader(evaluate.result_path(), run::kScoresKind)
        .ReadJson("scores")
        .dump();
  }));
}

}  // namespace

std::vector<run::RunResult> RunExperiment(dist::World& world, pipeline::PipelineOptions options,
                                          const nn::ComputeOptions& compute_options,
                                          const run::ExperimentGrid& grid, bool paper_split) {
  if (paper_split) UsePaperSplit(world, options);
  if (options.store_directory.empty()) options.store_directory = options.run_dir / "store";
  options.ignore_saved_settings = true;
  world.RunOnRootAndBroadcast([&] {
    CheckGrid(options, grid);
    return "";
  });
  std::vector<run::RunResult> results;
  for (const int64_t budget : grid.budgets) {
    for (const uint64_t seed : grid.seeds) {
      for (const run::SystemConfig& system : grid.systems) {
        pipeline::PipelineOptions run_options = options;
        std::string name = std::format("{}-{}-{}", system.name,
                                       budget == 0 ? "all" : std::to_string(budget), seed);
        std::ranges::replace(name, '/', '_');
        run_options.run_dir /= name;
        run_options.config_overrides.update(system.config_overrides);
        run_options.config_overrides.update({{"labeled_count", budget}, {"seed", seed}});
        base::LogInfo(std::format("experiment: run {} of {}, in {}", results.size() + 1,
                                  grid.budgets.size() * grid.seeds.size() * grid.systems.size(),
                                  run_options.run_dir.string()));
        results.push_back(
            {system.name, budget, seed, RunAndReadScores(world, run_options, compute_options)});
        world.RunOnRootAndBroadcast([&] {
          run::AppendRunResult(options.run_dir, results.back());
          return "";
        });
      }
    }
  }
  return results;
}

}  // namespace wsdist::experiment
