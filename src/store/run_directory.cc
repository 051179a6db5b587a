#include "store/run_directory.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <system_error>
#include <thread>

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/process.h"
#include "store/directory_lock.h"
#include "store/format.h"

namespace wsdist::store {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::string_view kManifestFile = "run.json";
constexpr size_t kKeyDigits = 16;

// A path inside the run directory is stored as relative, so that the directory can be moved.
std::string MakePortablePath(const fs::path& path, const fs::path& run_dir) {
  const fs::path full = fs::weakly_canonical(fs::absolute(path));
  const fs::path relative = full.lexically_relative(fs::canonical(run_dir));
  return *relative.begin() == ".." ? full : relative;
}

void CreateDirectory(const fs::path& directory) {
  std::error_code error;
  fs::create_directories(directory, error);
  if (!error) return;
  const std::string failure = "cannot create the directory " + directory.string();
  if (error.value() == ENOSPC || error.value() == EDQUOT) throw std::system_error(error, failure);
  throw base::InputError(std::format("{}: {}", failure, error.message()));
}

// As in "augment changed, seed changed from 1 to 2". An earlier release's key has other entries, so
// those that only one side has are listed only if nothing else differs.
std::string DescribeChanges(const json& before, const json& after, const RunManifest& manifest) {
  std::string changes;
  std::string new_entries;
  for (const auto& [name, value] : after.items()) {
    if (!before.contains(name)) {
      new_entries += (new_entries.empty() ? "" : ", ") + name;
      continue;
    }
    if (before.at(name) == value) continue;
    if (!changes.empty()) changes += ", ";
    // Keys, digests and nested configs are too long to print.
    const std::string old_text = before.at(name).dump();
    const bool is_opaque =
        manifest.stages.contains(name) || std::max(old_text.size(), value.dump().size()) > 60;
    changes += is_opaque ? std::format("{} changed", name)
                         : std::format("{} changed from {} to {}", name, old_text, value.dump());
  }
  if (!changes.empty()) return changes;
  return new_entries.empty() ? "its key changed" : "its key now has " + new_entries;
}

// Returns null if the stage is finished, perhaps by the run that held the lock.
std::unique_ptr<DirectoryLock> LockStage(const std::string& stage,
                                         const StageDirectory& directory) {
  for (bool is_first_attempt = true; !directory.is_finished(); is_first_attempt = false) {
    auto [lock, holder] = DirectoryLock::TryAcquire(directory.path());
    if (lock) return std::move(lock);
    if (is_first_attempt)
      base::LogInfo(std::format("{}: waiting for {}, which is computing it", stage, holder));
    if (base::IsStopRequested())
      throw base::StopRequested(std::format("stopped while waiting for {}", stage));
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  return nullptr;
}

}  // namespace

std::optional<StageDirectory> RunManifest::FindStageDirectory(const std::string& stage) const {
  const auto found = stages.find(stage);
  if (found == stages.end()) return std::nullopt;
  return StageDirectory(found->second.directory);
}

RunManifest ReadRunManifest(const fs::path& run_dir) {
  RunManifest manifest;
  manifest.store_directory = run_dir / "store";
  const auto saved = ReadJsonFile(run_dir / kManifestFile);
  if (!saved) return manifest;
  try {
    manifest.settings = saved->at("settings");
    manifest.store_directory = run_dir / saved->at("store").get<std::string>();
    for (const auto& [stage, entry] : saved->at("stages").items()) {
      manifest.stages[stage] = {run_dir / entry.at("folder").get<std::string>(),
                                entry.at("identity")};
    }
  } catch (const json::exception& error) {
    throw base::InputError(
        std::format("{} is corrupt: {}", (run_dir / kManifestFile).string(), error.what()));
  }
  return manifest;
}

struct RunDirectory::State {
  void Save() const {
    json stages = json::object();
    for (const auto& [stage, entry] : manifest.stages) {
      stages[stage] = {{"folder", MakePortablePath(entry.directory, run_dir)},
                       {"identity", entry.cache_key_inputs}};
    }
    WriteJsonFile(run_dir / kManifestFile,
                  {{"settings", manifest.settings},
                   {"store", MakePortablePath(manifest.store_directory, run_dir)},
                   {"stages", stages}});
  }

  fs::path run_dir;
  std::unique_ptr<DirectoryLock> lock;
  std::map<fs::path, std::unique_ptr<DirectoryLock>> stage_locks;
  RunManifest manifest;
  fs::path initial_store_directory;  // Before the constructor's `store` replaced it.
};

RunDirectory::RunDirectory(const fs::path& run_dir, const fs::path& store)
    : state_(std::make_unique<State>()) {
  CreateDirectory(run_dir);
  auto [lock, holder] = DirectoryLock::TryAcquire(run_dir);
  if (!lock) {
    throw base::InputError(
        std::format("another job is using {} ({}); wait for it to end, or give another --run_dir",
                    run_dir.string(), holder));
  }
  state_->run_dir = run_dir;
  state_->lock = std::move(lock);
  state_->manifest = ReadRunManifest(run_dir);
  state_->initial_store_directory = state_->manifest.store_directory;
  if (!store.empty()) state_->manifest.store_directory = store;
  base::RemoveStaleTemporaryFiles(run_dir);
  for (const auto& [stage, entry] : state_->manifest.stages)
    base::RemoveStaleTemporaryFiles(entry.directory);
}

RunDirectory::~RunDirectory() = default;

const RunManifest& RunDirectory::manifest() const { return state_->manifest; }

void RunDirectory::SaveSettings(const json& settings) {
  state_->manifest.settings = settings;
  state_->Save();
}

void RunDirectory::RestoreManifest(const RunManifest& manifest) {
  state_->manifest = manifest;
  if (!manifest.stages.empty()) state_->manifest.store_directory = state_->initial_store_directory;
  state_->Save();
}

StageDirectory RunDirectory::GetStageDirectory(const std::string& stage,
                                               const json& key_inputs) const {
  return StageDirectory(
      state_->manifest.store_directory /
      std::format("{}-{}", stage, base::ComputeSha256(key_inputs.dump()).substr(0, kKeyDigits)));
}

StageDirectory RunDirectory::OpenStage(const std::string& stage, const json& key_inputs,
                                       const std::optional<StageDirectory>& directory) {
  RunManifest& manifest = state_->manifest;
  const StageDirectory opened = directory.value_or(GetStageDirectory(stage, key_inputs));
  const auto previous = manifest.stages.find(stage);
  if (previous != manifest.stages.end() &&
      previous->second.directory.filename() != opened.path().filename()) {
    base::LogInfo(std::format(
        "{}: {}; {}", stage,
        DescribeChanges(previous->second.cache_key_inputs, key_inputs, manifest),
        opened.is_finished() ? "reusing an earlier result" : "computing it beside the old work"));
  }

  auto& locks = state_->stage_locks;
  std::erase_if(locks, [](const auto& held) { return StageDirectory(held.first).is_finished(); });
  if (!opened.is_finished() && !locks.contains(opened.path())) {
    CreateDirectory(opened.path());
    if (auto lock = LockStage(stage, opened)) {
      locks[opened.path()] = std::move(lock);
      base::RemoveStaleTemporaryFiles(opened.path(), /*is_locked=*/true);
      if (const fs::path file = opened.path() / "identity.json"; !fs::exists(file))
        WriteJsonFile(file, {{"stage", stage}, {"identity", key_inputs}});
    }
  }
  manifest.stages[stage] = {opened.path(), key_inputs};
  state_->Save();
  return opened;
}

bool RunDirectory::PublishArtifact(const fs::path& artifact, const std::string& name) {
  VerifyArtifact(artifact);
  const fs::path target = state_->run_dir / name;
  const std::string previous_digest =
      fs::is_regular_file(target) ? base::ComputeFileSha256(target) : "";
  if (previous_digest == base::ComputeFileSha256(artifact)) return false;
  base::AtomicFileWriter copy(target);
  base::ReadFileInBlocks(artifact, [&](std::string_view block) { copy.Append(block); });
  if (!previous_digest.empty()) {
    const fs::path backup =
        state_->run_dir / "earlier" /
        std::format("{}-{}{}", target.stem().string(), previous_digest.substr(0, kKeyDigits),
                    target.extension().string());
    base::AtomicFileWriter backup_copy(backup);
    base::ReadFileInBlocks(target, [&](std::string_view block) { backup_copy.Append(block); });
    backup_copy.Commit();
    base::LogInfo(std::format("the earlier {} is now {}", name, backup.string()));
  }
  copy.Commit();
  return true;
}

}  // namespace wsdist::store
