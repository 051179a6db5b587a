#include <fcntl.h>

#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>

// With LD_PRELOAD, makes each open of a file named $DELAYED_FILE slow, as on a busy NFS client.
extern "C" int DelayedOpen(const char* path, int flags, mode_t mode) __asm__("open");

int DelayedOpen(const char* path, int flags, mode_t mode) {
  const char* name = std::getenv("DELAYED_FILE");
  if (name != nullptr && std::string_view(path).ends_with(name)) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  return openat(AT_FDCWD, path, flags, mode);
}
