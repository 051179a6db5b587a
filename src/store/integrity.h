#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "store/stage_directory.h"

namespace wsdist::store {

// Returns a clause for an error message that says how to recompute `file`, if it is the result or a
// chunk of a finished stage, and otherwise "".
std::string FormatRecoveryAdvice(const std::filesystem::path& file);

// Verifies every byte of a finished stage's result and chunks. Returns the error message of the
// first one that is corrupt or missing.
std::optional<std::string> FindCorruption(const StageDirectory& directory);

}  // namespace wsdist::store
