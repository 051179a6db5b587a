#include "store/stage_timer.h"

#include <chrono>

#include "store/format.h"

namespace wsdist::store {
namespace {

constexpr const char* kTimeFile = "time.json";

double GetMonotonicSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void WriteTime(const StageDirectory& directory, const StageTime& time) {
  WriteJsonFile(directory.path() / kTimeFile, {{"seconds", time.seconds},
                                               {"hardware", time.hardware},
                                               {"counted_to", GetMonotonicSeconds()}});
}

}  // namespace

void StartStageTimer(const StageDirectory& directory, const std::string& hardware) {
  WriteTime(directory, {ReadStageTime(directory).value_or(StageTime()).seconds, hardware});
}

void RecordElapsedTime(const StageDirectory& directory) {
  if (const auto saved = ReadJsonFileOrEmpty(directory.path() / kTimeFile); !saved.empty()) {
    WriteTime(directory, {saved.value("seconds", 0.0) + GetMonotonicSeconds() -
                              saved.value("counted_to", GetMonotonicSeconds()),
                          saved.value("hardware", "")});
  }
}

std::optional<StageTime> ReadStageTime(const StageDirectory& directory) {
  const auto saved = ReadJsonFileOrEmpty(directory.path() / kTimeFile);
  if (saved.empty()) return std::nullopt;
  return StageTime{saved.value("seconds", 0.0), saved.value("hardware", "")};
}

}  // namespace wsdist::store
