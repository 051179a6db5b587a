#include "store/directory_lock.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "base/files.h"
#include "base/periodic_thread.h"
#include "base/temporary_directory.h"

namespace wsdist::store {
namespace {

namespace fs = std::filesystem;
using std::chrono::seconds;

class DirectoryLockTest : public testing::Test {
 protected:
  void WriteRemoteHeartbeat(seconds age) const {
    if (!fs::exists(remote_lock_file)) base::WriteFileAtomically(remote_lock_file, "");
    fs::last_write_time(remote_lock_file, fs::file_time_type::clock::now() - age);
  }

  base::TemporaryDirectory directory;
  fs::path remote_lock_file = directory / ".lock@node3@0123456789ab@12@345";
};

TEST_F(DirectoryLockTest, IsHeldUntilDestroyed) {
  auto first = DirectoryLock::TryAcquire(directory.path());
  ASSERT_TRUE(first.lock);
  EXPECT_FALSE(DirectoryLock::TryAcquire(directory.path()).lock);
  EXPECT_TRUE(DirectoryLock::FindHolder(directory.path()));
  first.lock.reset();
  EXPECT_THAT(base::ListFileNames(directory.path()), testing::IsEmpty());
  EXPECT_TRUE(DirectoryLock::TryAcquire(directory.path()).lock);
}

TEST_F(DirectoryLockTest, KeepsRemoteLockWithHeartbeat) {
  WriteRemoteHeartbeat(seconds(0));
  const auto heartbeat_thread = base::StartPeriodicThread(
      std::chrono::milliseconds(100), [&] { WriteRemoteHeartbeat(seconds(0)); });
  EXPECT_EQ(DirectoryLock::FindHolder(directory.path()), "process 12 on node3");
  const auto attempt = DirectoryLock::TryAcquire(directory.path());
  EXPECT_FALSE(attempt.lock);
  EXPECT_EQ(attempt.holder, "process 12 on node3");
  EXPECT_EQ(base::ListFileNames(directory.path()).size(), 1);
}

TEST_F(DirectoryLockTest, ExpiresRemoteLockAfterHeartbeatTimeout) {
  for (const seconds age : {DirectoryLock::kHeartbeatTimeout - seconds(1), seconds(3600)}) {
    WriteRemoteHeartbeat(age);
    EXPECT_TRUE(DirectoryLock::TryAcquire(directory.path()).lock);
    EXPECT_FALSE(fs::exists(remote_lock_file));
  }
}

// Each job that gets the lock creates a marker that no other may have at the time, and half of them
// are killed holding the lock.
TEST_F(DirectoryLockTest, ExcludesConcurrentJobsAndRecoversFromKilledOnes) {
  std::array<pid_t, 8> jobs{};
  for (size_t job = 0; job < jobs.size(); ++job) {
    jobs[job] = fork();
    if (jobs[job] != 0) continue;
    std::unique_ptr<DirectoryLock> lock;
    while (!lock) lock = DirectoryLock::TryAcquire(directory.path()).lock;
    if (!fs::create_directory(directory / "marker")) _exit(1);
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    fs::remove(directory / "marker");
    if (job % 2 == 0) raise(SIGKILL);
    lock.reset();
    _exit(0);
  }
  for (size_t job = 0; job < jobs.size(); ++job) {
    int status = -1;
    waitpid(jobs[job], &status, 0);
    EXPECT_EQ(status, job % 2 == 0 ? SIGKILL : 0);
  }
  EXPECT_FALSE(DirectoryLock::FindHolder(directory.path()));
}

}  // namespace
}  // namespace wsdist::store
