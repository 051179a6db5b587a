#include "store/stage_directory.h"

#include <charconv>
#include <format>
#include <ranges>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include "base/log.h"
#include "store/format.h"

namespace wsdist::store {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kChunkPrefix = "chunk-";
constexpr std::string_view kCheckpointPrefix = "checkpoint-";
constexpr std::string_view kPlanFile = "plan.json";
// The most recent corrupt checkpoint, kept for diagnosis.
constexpr std::string_view kCorruptCheckpointFile = "checkpoint.damaged";

std::string FormatFileName(std::string_view prefix, int64_t number) {
  return std::format("{}{:08}.h5", prefix, number);
}

std::optional<int64_t> ParseFileNumber(const std::string& name, std::string_view prefix) {
  if (!name.starts_with(prefix)) return std::nullopt;
  int64_t number = 0;
  std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
  return name == FormatFileName(prefix, number) ? std::optional(number) : std::nullopt;
}

bool IsIntact(const fs::path& file, std::string_view fallback) {
  try {
    VerifyArtifact(file);
    return true;
  } catch (const CorruptArtifactError& error) {
    base::LogWarning(std::format("{}; {}", error.what(), fallback));
    return false;
  }
}

}  // namespace

fs::path StageDirectory::result_path() const { return path_ / "result.h5"; }
bool StageDirectory::is_finished() const { return fs::exists(result_path()); }
fs::path StageDirectory::best_weights_path() const { return path_ / "best.h5"; }

fs::path StageDirectory::chunk_path(int64_t index) const {
  return path_ / FormatFileName(kChunkPrefix, index);
}

bool StageDirectory::HasChunk(int64_t index) const {
  return fs::exists(chunk_path(index)) && IsIntact(chunk_path(index), "making it again");
}

void StageDirectory::RecordPlan(int64_t chunks, int64_t steps) const {
  WriteJsonFile(path_ / kPlanFile, {{"chunks", chunks}, {"steps", steps}});
}

void StageDirectory::SaveCheckpoint(int64_t step,
                                    const std::function<void(ArtifactWriter&)>& write) const {
  const fs::path file = path_ / FormatFileName(kCheckpointPrefix, step);
  ArtifactWriter writer(file, kCheckpointKind);
  write(writer);
  writer.Commit();
  if (!IsIntact(file, "keeping the older checkpoints")) {
    throw std::runtime_error(std::format("{} fails verification after writing", file.string()));
  }
  auto others = ScanProgress().checkpoints;
  others.erase(step);
  if (const auto later = others.upper_bound(step); later != others.begin()) {
    others.erase(std::prev(later));
  }
  for (const fs::path& other : others | std::views::values) fs::remove(other);
}

std::optional<fs::path> StageDirectory::FindLatestCheckpoint() const {
  const auto checkpoints = ScanProgress().checkpoints;
  for (const auto& [step, file] : checkpoints | std::views::reverse) {
    const bool is_oldest = step == checkpoints.begin()->first;
    if (IsIntact(file,
                 is_oldest ? "starting the stage again" : "trying the checkpoint before it")) {
      return file;
    }
    fs::rename(file,
               path_ / kCorruptCheckpointFile);  // Or it would count as one of the two to keep.
  }
  return std::nullopt;
}

void StageDirectory::RemoveCheckpoints() const {
  if (!is_finished()) throw std::logic_error(path_.string() + " still needs its checkpoints");
  const StageProgress progress = ScanProgress();
  if (!progress.checkpoints.empty()) VerifyArtifact(result_path());
  for (const fs::path& file : progress.checkpoints | std::views::values) fs::remove(file);
  fs::remove(best_weights_path());
  fs::remove(path_ / kCorruptCheckpointFile);
}

StageDirectory::StageProgress StageDirectory::ScanProgress() const {
  StageProgress progress;
  if (!fs::exists(path_)) return progress;
  const nlohmann::json plan = ReadJsonFileOrEmpty(path_ / kPlanFile);
  progress.planned_chunks = plan.value("chunks", int64_t{0});
  progress.planned_steps = plan.value("steps", int64_t{0});
  for (const fs::path& file : fs::directory_iterator(path_)) {
    const std::string name = file.filename();
    if (ParseFileNumber(name, kChunkPrefix)) ++progress.finished_chunks;
    if (const auto step = ParseFileNumber(name, kCheckpointPrefix))
      progress.checkpoints[*step] = file;
  }
  return progress;
}

}  // namespace wsdist::store
