#include "store/integrity.h"

#include <format>

namespace wsdist::store {

namespace fs = std::filesystem;

std::string FormatRecoveryAdvice(const fs::path& file) {
  const StageDirectory directory(file.parent_path());
  const bool is_stage_output =
      file == directory.result_path() || file.filename().string().starts_with("chunk-");
  if (!is_stage_output || !directory.is_finished()) return "";
  return std::format("; delete {} and start the run again, which recomputes that stage",
                     directory.result_path().string());
}

std::optional<std::string> FindCorruption(const StageDirectory& directory) {
  try {
    VerifyArtifact(directory.result_path());
    const int64_t chunk_count = directory.ScanProgress().planned_chunks;
    for (int64_t index = 0; index < chunk_count; ++index) {
      const fs::path chunk = directory.chunk_path(index);
      if (!fs::exists(chunk)) return chunk.string() + " is missing" + FormatRecoveryAdvice(chunk);
      VerifyArtifact(chunk);
    }
  } catch (const CorruptArtifactError& error) {
    return error.what();
  }
  return std::nullopt;
}

}  // namespace wsdist::store
