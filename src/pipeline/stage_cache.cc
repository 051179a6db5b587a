#include "pipeline/stage_cache.h"

#include <format>

#include "base/digest.h"
#include "base/error.h"
#include "base/log.h"
#include "data/io/builtin_dataset.h"
#include "run/format_1_keys.h"

namespace wsdist::pipeline {

namespace fs = std::filesystem;
using nlohmann::json;

std::string GetStageId(const store::StageDirectory& directory) {
  const std::string key = directory.path().filename();
  return key.substr(0, key.rfind('-'));
}

StageCache::StageCache(const PipelineOptions& options, int64_t gpu_count)
    : run_dir_(options.run_dir),
      run_directory_(options.run_dir, options.store_directory),
      saved_settings_(run_directory_.manifest().settings, options.run_dir) {
  base::SetLogFile(run_dir_ / "log.txt");
  if (options.ignore_saved_settings) saved_settings_.Clear();
  saved_settings_.ApplyOverrides(options.config_overrides, gpu_count);
  settings_ = saved_settings_.GetConfig();
  if (settings_.labeled.empty()) UseBuiltinDataset();
  const json& previous = run_directory_.manifest().settings;
  // A new run has nothing to restore, and must not fall back to the built-in example.
  if (previous.is_null() || previous.value("rejected", false))
    run_directory_.SaveSettings(saved_settings_.ToJson(/*is_rejected=*/true));
  rollback_manifest_ = run_directory_.manifest();
}

void StageCache::UseBuiltinDataset() {
  if (!settings_.unlabeled.empty() || !settings_.schema.empty() || !settings_.dev.empty() ||
      !settings_.test.empty()) {
    throw base::InputError(
        "--unlabeled, --schema, --dev and --test need --labeled, the pairs to train on");
  }
  base::LogInfo("no --labeled, so this run uses the built-in example");
  const data::BuiltinDatasetPaths example =
      data::WriteBuiltinDataset(fs::absolute(run_dir_ / "example").lexically_normal());
  settings_.labeled = example.labeled;
  settings_.unlabeled = example.unlabeled;
  settings_.test = example.test;
}

void StageCache::ReadInputs() {
  run_directory_.SaveSettings(saved_settings_.ToJson());
  inputs_ = run::ReadRunInputs(settings_, saved_settings_.files);
  run_directory_.SaveSettings(saved_settings_.ToJson());
}

json StageCache::GetFileOptions(const std::string& path) const {
  const auto found = saved_settings_.files.find(fs::absolute(path).lexically_normal());
  return found == saved_settings_.files.end() ? json::object() : found->second.options;
}

std::string StageCache::GetAnnotatorDigest(const std::function<std::string()>& compute_digest) {
  std::string& digest = saved_settings_.annotator_digest;
  if (has_annotator_digest_) return digest;
  try {
    digest = compute_digest();
  } catch (const base::InputError& error) {
    if (digest.empty()) {
      saved_settings_.RevertAnnotator();
      if (rollback_manifest_) rollback_manifest_->settings = saved_settings_.ToJson();
      throw;
    }
    base::LogInfo(
        std::format("{}; using the results that this run has computed from it", error.what()));
  }
  has_annotator_digest_ = true;
  run_directory_.SaveSettings(saved_settings_.ToJson());
  return digest;
}

void StageCache::RequireFilesAfterTraining(const std::vector<std::string>& file_settings) {
  files_required_after_training_ = file_settings;
}

std::optional<std::pair<std::string, std::string>> StageCache::FindDeletedFile(
    const std::vector<std::string>& file_settings) const {
  for (const std::string& setting : file_settings) {
    for (const std::string& path : run::GetSettingPaths(settings_, setting)) {
      if (inputs_.deleted_paths.contains(path)) return std::pair(setting, path);
    }
  }
  return std::nullopt;
}

bool StageCache::HasDeletedFile(const std::vector<std::string>& file_settings) const {
  return FindDeletedFile(file_settings).has_value();
}

void StageCache::CheckFilesExist(const std::vector<std::string>& file_settings) const {
  const auto deleted = FindDeletedFile(file_settings);
  if (!deleted) return;
  const auto& [setting, path] = *deleted;
  throw base::InputError(
      std::format("{} no longer exists, and this command needs to read it; restore it, or {}", path,
                  setting == "labeled" ? "name the remaining files with --labeled"
                                       : "drop it with --forget " + setting));
}

json StageCache::BuildKeyInputs(const StageRequest& request) const {
  json key_inputs = request.config;
  for (const store::StageDirectory& input : request.input_stages)
    key_inputs[GetStageId(input)] = input.path().filename();
  for (const std::string& setting : request.input_files) {
    const bool is_table = setting != "schema" && setting != "paraphrases";
    std::string digests;
    for (const std::string& path : run::GetSettingPaths(settings_, setting)) {
      const run::InputFileRecord& record = saved_settings_.files.at(path);
      digests += record.sha256;
      if (is_table) key_inputs[setting + "_options"].push_back(record.options);
    }
    key_inputs[setting] = digests;
  }
  return key_inputs;
}

// A stage that was deleted and recomputed on other hardware has its old key but new contents.
json StageCache::AddUpstreamDigest(json key_inputs) const {
  std::string fingerprints;
  for (const auto& [id, directory] : directories_) {
    if (key_inputs.contains(id))
      fingerprints += store::ComputeArtifactFingerprint(directory.result_path());
  }
  if (!fingerprints.empty()) key_inputs["upstream results"] = base::ComputeSha256(fingerprints);
  return key_inputs;
}

std::optional<store::StageDirectory> StageCache::FindFormat1Directory(
    const StageRequest& request) const {
  const auto key_inputs =
      run::ConvertToFormat1KeyInputs(request.id, key_inputs_by_stage_, settings_);
  if (!key_inputs) return std::nullopt;
  store::StageDirectory directory =
      run_directory_.GetStageDirectory(request.id, AddUpstreamDigest(*key_inputs));
  if (!fs::exists(directory.path()) ||
      (request.accepts_format_1_result && !request.accepts_format_1_result(directory))) {
    return std::nullopt;
  }
  return directory;
}

store::StageDirectory StageCache::OpenStage(const StageRequest& request) {
  key_inputs_by_stage_[request.id] = BuildKeyInputs(request);
  const json key_inputs = AddUpstreamDigest(key_inputs_by_stage_[request.id]);
  store::StageDirectory directory = run_directory_.GetStageDirectory(request.id, key_inputs);
  if (!directory.is_finished()) directory = FindFormat1Directory(request).value_or(directory);
  if (!directory.is_finished()) CheckFilesExist(request.input_files);
  run_directory_.OpenStage(request.id, key_inputs, directory);
  directories_.insert_or_assign(request.id, directory);
  return directory;
}

void StageCache::BeginWork() {
  CheckFilesExist(files_required_after_training_);
  Commit();
}

void StageCache::RollBack() {
  if (rollback_manifest_) run_directory_.RestoreManifest(*rollback_manifest_);
}

fs::path StageCache::PublishResult(const store::StageDirectory& stage, const std::string& name) {
  // Republishing the same result changes nothing that RollBack would have to restore.
  if (run_directory_.PublishArtifact(stage.result_path(), name)) Commit();
  return run_dir_ / name;
}

}  // namespace wsdist::pipeline
