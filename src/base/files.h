#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace wsdist::base {

// Returns the contents of a file or pipe. Throws InputError if it is missing or cannot be read.
std::string ReadFile(const std::filesystem::path& file);
// Calls `on_block` with the same contents, one block at a time.
void ReadFileInBlocks(const std::filesystem::path& file,
                      const std::function<void(std::string_view)>& on_block);

// A file that is read in parts, by any number of threads.
class RandomAccessFile {
 public:
  // Throws InputError if it is missing, cannot be read or is not a regular file.
  explicit RandomAccessFile(const std::filesystem::path& file);
  RandomAccessFile(const RandomAccessFile&) = delete;
  RandomAccessFile& operator=(const RandomAccessFile&) = delete;
  ~RandomAccessFile();

  uint64_t size() const { return size_; }
  // Fills `bytes`, or throws std::system_error.
  void ReadAt(uint64_t offset, std::span<std::byte> bytes) const;
  // Whether its path now names another file.
  bool IsReplaced() const;

 private:
  std::filesystem::path path_;
  int descriptor_;
  uint64_t size_ = 0;
};

// A temporary file beside `target` that replaces it on Commit, atomically and durably, and is
// removed if never committed. Missing directories are created. Failures throw std::system_error.
class AtomicFileWriter {
 public:
  explicit AtomicFileWriter(const std::filesystem::path& target);
  AtomicFileWriter(const AtomicFileWriter&) = delete;
  AtomicFileWriter& operator=(const AtomicFileWriter&) = delete;
  ~AtomicFileWriter();

  // For libraries that open the file themselves. They must close it before Commit.
  const std::filesystem::path& path() const { return temporary_path_; }
  // Unbuffered, and after whatever a library has written.
  void Append(std::string_view bytes);
  void Commit();

 private:
  [[noreturn]] void ThrowWriteError() const;

  std::filesystem::path target_path_;
  std::filesystem::path temporary_path_;
  int descriptor_ = -1;
};

void WriteFileAtomically(const std::filesystem::path& file, std::string_view bytes);

// Removes the temporary files that killed processes left in `directory`, and none that is in use.
// Those from other machines expire after an hour, or at once if `is_locked` by the caller.
void RemoveStaleTemporaryFiles(const std::filesystem::path& directory, bool is_locked = false);

}  // namespace wsdist::base
