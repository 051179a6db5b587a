#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "base/files.h"

// Output paths that the user names. A command replaces only its own unmodified output, unless
// --overwrite is set.
namespace wsdist::base {

using OutputPredicate = std::function<bool(const std::filesystem::path&)>;

// Returns the path to write: `file`, or its target if it is a symbolic link. Throws InputError,
// naming --`flag`, if that is a directory, FIFO or device, or if it is a nonempty file for which
// `is_own_output` returns false and `overwrite` is not set.
std::filesystem::path CheckOutputFile(const std::filesystem::path& file, std::string_view flag,
                                      bool overwrite, const OutputPredicate& is_own_output);

// The digests of the files that one command has written for a run, for formats that have no
// checksum of their own. Concurrent processes may share it without a lock.
class OutputHistory {
 public:
  OutputHistory(const std::filesystem::path& run_directory, std::string command);

  // Returns whether the command wrote a file with the same contents as `file`.
  bool Contains(const std::filesystem::path& file) const;
  // Does nothing if the run directory is read-only.
  void Add(const std::filesystem::path& file) const;

 private:
  std::filesystem::path GetEntryPath(const std::filesystem::path& file) const;

  std::filesystem::path directory_;
  std::string command_;
};

// Writes --output atomically and adds it to `history`. Throws as CheckOutputFile does, unless the
// existing file is in `history` or equals the new one.
void WriteOutputFile(const std::filesystem::path& file, bool overwrite,
                     const OutputHistory& history,
                     const std::function<void(AtomicFileWriter&)>& write);

// Calls `write`, which creates files in --output `directory`, and adds those to `history`. Unless
// `overwrite` is set, throws InputError first if `directory` has an entry that is not in `history`.
void WriteOutputDirectory(const std::filesystem::path& directory, bool overwrite,
                          const OutputHistory& history, const std::function<void()>& write);

}  // namespace wsdist::base
