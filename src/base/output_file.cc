#include "base/output_file.h"

#include <format>
#include <fstream>
#include <map>
#include <system_error>
#include <utility>

#include "base/digest.h"
#include "base/error.h"

namespace wsdist::base {
namespace {

namespace fs = std::filesystem;

// Follows symbolic links, so that a link stays a link.
fs::path ResolveOutputFile(const fs::path& file, std::string_view flag) {
  if (!fs::exists(fs::symlink_status(file))) return file;
  if (fs::is_regular_file(file)) return fs::canonical(file);
  std::string_view file_type = "a FIFO, socket or device";
  if (fs::is_directory(file)) file_type = "a directory";
  if (!fs::exists(file)) file_type = "a broken symbolic link";
  throw InputError(
      std::format("--{} must be a regular file, but {} is {}", flag, file.string(), file_type));
}

[[noreturn]] void ThrowForeignFile(const fs::path& file, std::string_view flag) {
  throw InputError(std::format(
      "{} exists, and is not this command's unmodified output; give --{} another path, or add "
      "--overwrite to replace it",
      file.string(), flag));
}

std::map<fs::path, fs::file_time_type> GetFileWriteTimes(const fs::path& directory) {
  std::map<fs::path, fs::file_time_type> write_times;
  if (!fs::exists(directory)) return write_times;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    if (entry.is_regular_file()) write_times[entry.path()] = entry.last_write_time();
  }
  return write_times;
}

}  // namespace

fs::path CheckOutputFile(const fs::path& file, std::string_view flag, bool overwrite,
                         const OutputPredicate& is_own_output) {
  fs::path target = ResolveOutputFile(file, flag);
  if (!overwrite && fs::exists(target) && !fs::is_empty(target) && !is_own_output(target))
    ThrowForeignFile(file, flag);
  return target;
}

OutputHistory::OutputHistory(const fs::path& run_directory, std::string command)
    : directory_(run_directory / ".outputs"), command_(std::move(command)) {}

bool OutputHistory::Contains(const fs::path& file) const {
  return fs::is_regular_file(file) && fs::exists(GetEntryPath(file));
}

void OutputHistory::Add(const fs::path& file) const {
  std::error_code ignored;  // Without the entry, replacing the file needs --overwrite.
  fs::create_directory(directory_, ignored);
  const std::ofstream entry(GetEntryPath(file));
}

fs::path OutputHistory::GetEntryPath(const fs::path& file) const {
  return directory_ / std::format("{}-{}", command_, ComputeFileSha256(file));
}

void WriteOutputFile(const fs::path& file, bool overwrite, const OutputHistory& history,
                     const std::function<void(AtomicFileWriter&)>& write) {
  AtomicFileWriter writer(ResolveOutputFile(file, "output"));
  write(writer);
  // Checked last, because the user may save the file while `write` runs.
  const fs::path target = CheckOutputFile(file, "output", overwrite, [&](const fs::path& existing) {
    return history.Contains(existing) ||
           ComputeFileSha256(existing) == ComputeFileSha256(writer.path());
  });
  history.Add(writer.path());
  if (fs::exists(target)) fs::permissions(writer.path(), fs::status(target).permissions());
  writer.Commit();
}

void WriteOutputDirectory(const fs::path& directory, bool overwrite, const OutputHistory& history,
                          const std::function<void()>& write) {
  if (fs::exists(fs::symlink_status(directory)) && !fs::is_directory(directory)) {
    throw InputError(
        std::format("--output must be a directory, but {} is not one", directory.string()));
  }
  RemoveStaleTemporaryFiles(directory);
  if (!overwrite && fs::exists(directory)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
      if (entry.is_symlink() || !history.Contains(entry)) ThrowForeignFile(entry, "output");
    }
  }
  const auto old_write_times = GetFileWriteTimes(directory);
  write();
  for (const auto& [file, write_time] : GetFileWriteTimes(directory)) {
    const auto old = old_write_times.find(file);
    if (old == old_write_times.end() || old->second != write_time) history.Add(file);
  }
}

}  // namespace wsdist::base
