#pragma once

#include <optional>
#include <string>

#include "store/stage_directory.h"

// The time that a stage's saved work took, over all its starts. It is kept beside the artifacts,
// which hold no timestamps. Only the root rank records it.
namespace wsdist::store {

// `hardware` describes the ranks and device of this start.
void StartStageTimer(const StageDirectory& directory, const std::string& hardware);
// Counts the time since the last call or the start. Call it whenever work is saved.
void RecordElapsedTime(const StageDirectory& directory);

struct StageTime {
  double seconds = 0;
  std::string hardware;  // Of the last start.
};
std::optional<StageTime> ReadStageTime(const StageDirectory& directory);

}  // namespace wsdist::store
