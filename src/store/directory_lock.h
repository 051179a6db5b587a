#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <thread>

namespace wsdist::store {

// An exclusive lock on a directory. It needs no file locks, which cluster file systems may lack or
// keep per host. The holder keeps an empty file there, named after its process, and touches it
// every second. A holder on this machine is alive while its process is, and any other while this
// heartbeat lasts.
class DirectoryLock {
 public:
  // The heartbeat age at which a holder on another machine counts as dead.
  static constexpr std::chrono::seconds kHeartbeatTimeout{20};

  struct AcquireResult {
    std::unique_ptr<DirectoryLock> lock;
    std::string holder;  // If `lock` is null: "process 12 on node3".
  };
  // Removes dead holders' lock files, which takes up to kHeartbeatTimeout for a remote one.
  static AcquireResult TryAcquire(const std::filesystem::path& directory);
  // Describes the apparent holder. Neither waits nor writes.
  static std::optional<std::string> FindHolder(const std::filesystem::path& directory);

  ~DirectoryLock();

 private:
  explicit DirectoryLock(std::filesystem::path lock_file);

  std::filesystem::path lock_file_;
  std::jthread heartbeat_thread_;
};

}  // namespace wsdist::store
