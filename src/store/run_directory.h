#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "store/stage_directory.h"

namespace wsdist::store {

// The contents of run.json. Reading it takes no lock.
struct RunManifest {
  nlohmann::json settings;  // Null in a new directory.
  // Returns the directory that `stage` last used, if it has started.
  std::optional<StageDirectory> FindStageDirectory(const std::string& stage) const;

  struct StageEntry {
    std::filesystem::path directory;
    nlohmann::json cache_key_inputs;
  };
  std::map<std::string, StageEntry> stages;  // What each stage last used.
  std::filesystem::path store_directory;
};
RunManifest ReadRunManifest(const std::filesystem::path& run_dir);

// A run directory, locked by the root rank of one job at a time.
class RunDirectory {
 public:
  // Creates and locks it. Throws InputError if a live job holds it. Stage directories go in
  // `store`, which runs may share. An empty `store` selects the persisted one, at first
  // `run_dir`/store.
  RunDirectory(const std::filesystem::path& run_dir, const std::filesystem::path& store);
  ~RunDirectory();

  const RunManifest& manifest() const;
  void SaveSettings(const nlohmann::json& settings);
  // Saves the settings and stages of an earlier manifest(), with the store that run.json had then.
  void RestoreManifest(const RunManifest& manifest);

  // Returns the directory for `key_inputs`, an object of the stage's config and its inputs'
  // digests. The directory's name is the cache key, which later stages put in their own
  // `key_inputs`.
  StageDirectory GetStageDirectory(const std::string& stage,
                                   const nlohmann::json& key_inputs) const;
  // Records that `stage` uses that directory, or `directory` if it has an equivalent key, and logs
  // which of `key_inputs` changed. Locks an unfinished stage. While a run that shares the store has
  // the lock, waits, and throws StopRequested after SIGUSR1. Open upstream stages first.
  StageDirectory OpenStage(const std::string& stage, const nlohmann::json& key_inputs,
                           const std::optional<StageDirectory>& directory = std::nullopt);

  // Copies a finished artifact to `run_dir`/`name`, and moves a different file of that name to
  // `run_dir`/earlier. Returns false if the copy was there already.
  bool PublishArtifact(const std::filesystem::path& artifact, const std::string& name);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wsdist::store
