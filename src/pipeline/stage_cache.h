#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "run/run_inputs.h"
#include "store/run_directory.h"

namespace wsdist::pipeline {

struct PipelineOptions {
  std::filesystem::path run_dir;
  std::filesystem::path store_directory;
  nlohmann::json config_overrides;  // As SavedSettings::ApplyOverrides takes them.
  bool ignore_saved_settings = false;
};

// Everything that a stage's result depends on, which is its cache key, and two hints.
struct StageRequest {
  std::string id;  // From run::FormatStageId.
  nlohmann::json config;
  std::vector<store::StageDirectory> input_stages = {};
  std::vector<std::string> input_files = {};  // Names from run::kFileSettings.

  std::string out_of_memory_advice = {};  // The flags to change.
  // Whether a directory that the first release stored under an equivalent key may be used.
  std::function<bool(const store::StageDirectory&)> accepts_format_1_result = {};
};

// Returns the ID of the stage that a directory belongs to.
std::string GetStageId(const store::StageDirectory& directory);

// The root rank's state of one command: the locked run directory, its settings and its inputs.
//
// The command's settings are saved at once, so that a kill cannot lose them. Until Commit,
// RollBack restores run.json, so that a rejected command leaves a finished run up to date.
class StageCache {
 public:
  // `gpu_count` determines a new run's default sizes.
  StageCache(const PipelineOptions& options, int64_t gpu_count);

  const run::PipelineConfig& settings() const { return settings_; }
  const run::RunInputs& inputs() const { return inputs_; }

  // Saves the settings, then reads and digests every input file.
  void ReadInputs();
  // Returns the saved options of one of the run's files, or none for another file.
  nlohmann::json GetFileOptions(const std::string& path) const;
  // Calls `compute_digest` once. If it throws InputError, returns the digest that an earlier
  // command saved. Without one it rethrows, and RollBack then keeps all flags but --annotator.
  std::string GetAnnotatorDigest(const std::function<std::string()>& compute_digest);
  bool HasDeletedFile(const std::vector<std::string>& file_settings) const;
  // Declares that a stage after any training will read these settings' files.
  void RequireFilesAfterTraining(const std::vector<std::string>& file_settings);

  // Returns the request's directory in the store, locked if it is unfinished. Throws InputError if
  // it is unfinished and one of its input files has been deleted.
  store::StageDirectory OpenStage(const StageRequest& request);
  // Call it before training or processing chunks. Checks RequireFilesAfterTraining, and commits.
  void BeginWork();
  void Commit() { rollback_manifest_.reset(); }
  void RollBack();
  // Copies the stage's result to `name` in the run directory, and returns the copy's path.
  std::filesystem::path PublishResult(const store::StageDirectory& stage, const std::string& name);

 private:
  void UseBuiltinDataset();
  // Returns the setting and the path of the first deleted file.
  std::optional<std::pair<std::string, std::string>> FindDeletedFile(
      const std::vector<std::string>& file_settings) const;
  void CheckFilesExist(const std::vector<std::string>& file_settings) const;
  nlohmann::json BuildKeyInputs(const StageRequest& request) const;
  nlohmann::json AddUpstreamDigest(nlohmann::json key_inputs) const;
  std::optional<store::StageDirectory> FindFormat1Directory(const StageRequest& request) const;

  std::filesystem::path run_dir_;
  store::RunDirectory run_directory_;
  run::SavedSettings saved_settings_;
  run::PipelineConfig settings_;
  run::RunInputs inputs_;
  std::optional<store::RunManifest> rollback_manifest_;
  bool has_annotator_digest_ = false;
  std::vector<std::string> files_required_after_training_;
  // Of the stages that this command has opened, by ID.
  std::map<std::string, store::StageDirectory> directories_;
  nlohmann::json key_inputs_by_stage_;
};

}  // namespace wsdist::pipeline
