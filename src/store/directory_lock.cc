#include "store/directory_lock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <format>
#include <random>
#include <system_error>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "base/periodic_thread.h"
#include "base/process.h"

namespace wsdist::store {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::system_clock;
using std::chrono_literals::operator""ms;

constexpr std::string_view kPrefix = ".lock@";
constexpr auto kHeartbeatInterval = 1000ms;
// A killed job's processes take a moment to exit.
constexpr auto kProcessExitTimeout = 2000ms;

struct LockFile {
  fs::path file;
  base::ProcessIdentity owner;
};

std::vector<LockFile> ListLockFiles(const fs::path& directory) {
  std::vector<LockFile> lock_files;
  for (const fs::path& file : fs::directory_iterator(directory)) {
    const std::string name = file.filename();
    if (!name.starts_with(kPrefix)) continue;
    if (auto owner = base::ProcessIdentity::Parse(name.substr(kPrefix.size()))) {
      lock_files.push_back({file, *std::move(owner)});
    }
  }
  return lock_files;
}

// Returns std::nullopt if `file` is missing. Opening it makes NFS ask the server instead of its
// cache.
std::optional<Clock::time_point> GetHeartbeatTime(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status = {};
  const bool succeeded =
      (descriptor >= 0 ? fstat(descriptor, &status) : stat(file.c_str(), &status)) == 0;
  if (descriptor >= 0) close(descriptor);
  if (!succeeded) return std::nullopt;
  return Clock::from_time_t(status.st_mtime);
}

enum class HolderState { kLive, kDead, kReleased };

// `now` is by the file system's clock, since hosts' clocks may differ.
HolderState WaitForHolderState(const LockFile& lock_file, Clock::time_point now) {
  const auto first_heartbeat = GetHeartbeatTime(lock_file.file);
  if (!first_heartbeat) return HolderState::kReleased;
  const bool is_local = lock_file.owner.IsOnLocalMachine();
  const auto heartbeat_age = std::max<Clock::duration>(now - *first_heartbeat, 0ms);
  const auto timeout =
      is_local ? kProcessExitTimeout : DirectoryLock::kHeartbeatTimeout - heartbeat_age;
  for (auto waited = 0ms; waited < timeout; waited += 20ms) {
    const auto heartbeat = GetHeartbeatTime(lock_file.file);
    if (!heartbeat) return HolderState::kReleased;
    if (is_local && !lock_file.owner.IsRunning()) return HolderState::kDead;
    if (!is_local && heartbeat != first_heartbeat) return HolderState::kLive;
    if (waited == 3 * kHeartbeatInterval) {
      base::LogInfo(std::format("{} held {}; waiting up to {} s to be sure that it has ended",
                                lock_file.owner.FormatDescription(),
                                lock_file.file.parent_path().string(),
                                DirectoryLock::kHeartbeatTimeout.count()));
    }
    std::this_thread::sleep_for(20ms);
  }
  return is_local ? HolderState::kLive : HolderState::kDead;
}

}  // namespace

DirectoryLock::AcquireResult DirectoryLock::TryAcquire(const fs::path& directory) {
  const base::ProcessIdentity self = base::ProcessIdentity::GetCurrent();
  const fs::path own_file = fs::absolute(directory) / (std::string(kPrefix) + self.Serialize());
  // Each job creates its lock file before it lists the others, so of two at least one sees the
  // other.
  while (true) {
    const int descriptor = open(own_file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EEXIST) return {nullptr, self.FormatDescription()};
    if (descriptor < 0) {
      const int error_number = errno;
      throw std::system_error(error_number, std::generic_category(),
                              "cannot write in " + directory.string());
    }
    close(descriptor);
    std::vector<LockFile> others = ListLockFiles(own_file.parent_path());
    std::erase_if(others, [&](const LockFile& lock_file) { return lock_file.file == own_file; });
    if (others.empty()) return {std::unique_ptr<DirectoryLock>(new DirectoryLock(own_file)), ""};

    const auto now = GetHeartbeatTime(own_file).value_or(Clock::now());
    fs::remove(own_file);
    for (const LockFile& other : others) {
      const HolderState state = WaitForHolderState(other, now);
      if (state == HolderState::kLive) return {nullptr, other.owner.FormatDescription()};
      if (state == HolderState::kDead) fs::remove(other.file);
    }
    std::this_thread::sleep_for(1ms * (std::random_device()() % 20));  // Breaks a tie.
  }
}

std::optional<std::string> DirectoryLock::FindHolder(const fs::path& directory) {
  for (const auto& [file, owner] : ListLockFiles(directory)) {
    const auto heartbeat = GetHeartbeatTime(file);
    if (heartbeat && (owner.IsOnLocalMachine() ? owner.IsRunning()
                                               : Clock::now() - *heartbeat < kHeartbeatTimeout)) {
      return owner.FormatDescription();
    }
  }
  return std::nullopt;
}

DirectoryLock::DirectoryLock(fs::path lock_file) : lock_file_(std::move(lock_file)) {
  heartbeat_thread_ = base::StartPeriodicThread(kHeartbeatInterval, [this] {
    if (utimensat(AT_FDCWD, lock_file_.c_str(), nullptr, 0) == 0 || errno != ENOENT) return;
    base::LogError(
        std::format("{} was removed, or another job took it over while this one was paused",
                    lock_file_.parent_path().string()));
    std::_Exit(base::kExitFailure);  // At once, since whatever this job writes may corrupt data.
  });
}

DirectoryLock::~DirectoryLock() {
  heartbeat_thread_ = {};
  unlink(lock_file_.c_str());
}

}  // namespace wsdist::store
