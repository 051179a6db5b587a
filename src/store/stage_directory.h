#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "store/artifact.h"

namespace wsdist::store {

// Where one stage keeps its work for one set of inputs and settings. Any rank may hold one.
class StageDirectory {
 public:
  explicit StageDirectory(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }
  // Written last, so it marks the stage as finished.
  std::filesystem::path result_path() const;
  bool is_finished() const;
  std::filesystem::path chunk_path(int64_t index) const;
  // Whether the chunk exists and is intact. Warns about a corrupt one, which must be recomputed.
  bool HasChunk(int64_t index) const;
  // The weights that scored best on the dev set so far.
  std::filesystem::path best_weights_path() const;

  // Tells `status` how many chunks or steps the stage has.
  void RecordPlan(int64_t chunks, int64_t steps) const;

  // Writes and verifies a checkpoint, then removes all but the newest two.
  void SaveCheckpoint(int64_t step, const std::function<void(ArtifactWriter&)>& write) const;
  // Returns the newest intact checkpoint. Warns about each corrupt one that it skips, and renames
  // it. Call it on the root rank.
  std::optional<std::filesystem::path> FindLatestCheckpoint() const;
  // Removes the checkpoints and best_weights_path(). The stage must be finished.
  void RemoveCheckpoints() const;

  // What is on disk, unverified. The totals are zero without a plan.
  struct StageProgress {
    int64_t planned_chunks = 0;
    int64_t planned_steps = 0;
    int64_t finished_chunks = 0;
    std::map<int64_t, std::filesystem::path> checkpoints;  // By step.
  };
  StageProgress ScanProgress() const;

 private:
  std::filesystem::path path_;
};

inline constexpr const char* kCheckpointKind = "checkpoint";

}  // namespace wsdist::store
