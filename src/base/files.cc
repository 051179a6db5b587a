#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <format>
#include <fstream>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/process.h"

namespace wsdist::base {
namespace {

namespace fs = std::filesystem;

// A temporary file is named .pending@<ProcessIdentity>-<number>.
constexpr std::string_view kTemporaryPrefix = ".pending@";
// Another host's processes are not visible, so its files expire by modification time.
constexpr std::chrono::hours kRemoteFileTimeout{1};

[[noreturn]] void ThrowReadError(const fs::path& file, const std::string& reason) {
  throw InputError(std::format("cannot read {}: {}", file.string(), reason));
}

bool IsStaleTemporaryFile(const fs::directory_entry& entry, bool is_locked) {
  const std::string name = entry.path().filename();
  if (!name.starts_with(kTemporaryPrefix)) return false;
  const auto writer = ProcessIdentity::Parse(name.substr(kTemporaryPrefix.size()));
  if (writer && writer->IsOnLocalMachine()) return !writer->IsRunning();
  if (is_locked) return true;
  std::error_code error;
  const auto write_time = entry.last_write_time(error);
  return !error && fs::file_time_type::clock::now() - write_time > kRemoteFileTimeout;
}

}  // namespace

void ReadFileInBlocks(const fs::path& file, const std::function<void(std::string_view)>& on_block) {
  std::ifstream stream(file, std::ios::binary);
  std::string block(size_t{1} << 16U, '\0');
  while (stream.read(block.data(), std::ssize(block)) || stream.gcount() > 0) {
    on_block(std::string_view(block).substr(0, stream.gcount()));
  }
  if (!stream.eof()) ThrowReadError(file, std::generic_category().message(errno));
}

std::string ReadFile(const fs::path& file) {
  std::string bytes;
  ReadFileInBlocks(file, [&](std::string_view block) { bytes += block; });
  return bytes;
}

RandomAccessFile::RandomAccessFile(const fs::path& file)
    : path_(file), descriptor_(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  struct stat status = {};
  if (descriptor_ < 0) ThrowReadError(file, std::generic_category().message(errno));
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    ThrowReadError(file,
                   S_ISDIR(status.st_mode) ? "it is a directory" : "it is not a regular file");
  }
  size_ = status.st_size;
}

RandomAccessFile::~RandomAccessFile() { close(descriptor_); }

void RandomAccessFile::ReadAt(uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t read_count =
        pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (read_count < 0 && errno == EINTR) continue;
    if (read_count <= 0) {
      const int error_number = read_count < 0 ? errno : ENODATA;
      throw std::system_error(error_number, std::generic_category(),
                              "cannot read " + path_.string());
    }
    offset += read_count;
    bytes = bytes.subspan(read_count);
  }
}

bool RandomAccessFile::IsReplaced() const {
  struct stat open_status = {};
  struct stat path_status = {};
  return fstat(descriptor_, &open_status) == 0 && stat(path_.c_str(), &path_status) == 0 &&
         open_status.st_ino != path_status.st_ino;
}

AtomicFileWriter::AtomicFileWriter(const fs::path& target) : target_path_(target) {
  static std::atomic<int64_t> next_number{0};
  const fs::path directory = target.has_parent_path() ? target.parent_path() : ".";
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) throw std::system_error(error, "cannot write " + target_path_.string());
  while (descriptor_ < 0) {
    temporary_path_ =
        directory / std::format("{}{}-{}", kTemporaryPrefix,
                                ProcessIdentity::GetCurrent().Serialize(), next_number++);
    descriptor_ =
        open(temporary_path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno != EEXIST) ThrowWriteError();
  }
}

AtomicFileWriter::~AtomicFileWriter() {
  if (descriptor_ < 0) return;
  close(descriptor_);
  unlink(temporary_path_.c_str());
}

void AtomicFileWriter::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written_count = write(descriptor_, bytes.data(), bytes.size());
    if (written_count < 0 && errno != EINTR) ThrowWriteError();
    if (written_count > 0) bytes.remove_prefix(written_count);
  }
}

void AtomicFileWriter::Commit() {
  if (fsync(descriptor_) != 0 || rename(temporary_path_.c_str(), target_path_.c_str()) != 0)
    ThrowWriteError();
  close(std::exchange(descriptor_, -1));
  // Makes the new name durable. Some cluster file systems do not support this.
  const int directory =
      open(temporary_path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (directory >= 0) {
    fsync(directory);
    close(directory);
  }
}

void AtomicFileWriter::ThrowWriteError() const {
  const int error_number = errno;
  throw std::system_error(error_number, std::generic_category(),
                          "cannot write " + target_path_.string());
}

void WriteFileAtomically(const fs::path& file, std::string_view bytes) {
  AtomicFileWriter writer(file);
  writer.Append(bytes);
  writer.Commit();
}

void RemoveStaleTemporaryFiles(const fs::path& directory, bool is_locked) {
  std::error_code ignored;  // A stale file only wastes disk space.
  for (const auto& entry : fs::directory_iterator(directory, ignored)) {
    if (IsStaleTemporaryFile(entry, is_locked)) fs::remove(entry, ignored);
  }
}

}  // namespace wsdist::base
