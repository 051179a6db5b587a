#pragma once

#include <filesystem>
#include <string_view>

// glog stays behind these functions, because LibTorch defines macros of the same names.
namespace wsdist::base {

// Only the root rank's info messages, warnings and progress are shown. Every rank's errors are.
void InitializeLogging(bool is_root_rank);
// From now on, also appends what is shown to this file.
void SetLogFile(const std::filesystem::path& file);

void LogInfo(std::string_view message);
void LogWarning(std::string_view message);
void LogError(std::string_view message);

// For ProgressReporter: whether this is the root rank, with a terminal on standard error.
bool ShouldShowProgressBar();
void LogInfoToFileOnly(std::string_view message);

}  // namespace wsdist::base
