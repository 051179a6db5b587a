#include "base/process.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <filesystem>
#include <format>
#include <fstream>
#include <sstream>

#include "base/digest.h"

namespace wsdist::base {
namespace {

std::atomic<bool> is_stop_requested{false};
static_assert(std::atomic<bool>::is_always_lock_free, "a signal handler sets it");

void MaskStopSignal(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  pthread_sigmask(how, &signals, nullptr);
}

const std::string& GetMachineId() {
  static const std::string machine = [] {
    std::string boot_id;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot_id;
    std::error_code ignored;
    const std::string pid_namespace = std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
    return ComputeSha256(GetHostName() + boot_id + pid_namespace).substr(0, 12);
  }();
  return machine;
}

// Returns std::nullopt for a process that has exited.
std::optional<int64_t> GetStartTicks(int64_t process_id) {
  std::string line;
  std::getline(std::ifstream(std::format("/proc/{}/stat", process_id)), line);
  // After the program's name come fields 3 (the state) to 22 (the start) of proc_pid_stat(5).
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string state;
  std::string skipped;
  int64_t start = 0;
  fields >> state;
  for (int field = 4; field < 22; ++field) fields >> skipped;
  fields >> start;
  return fields && state != "Z" ? std::optional(start) : std::nullopt;
}

}  // namespace

std::string GetHostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

ProcessIdentity ProcessIdentity::GetCurrent() {
  return {GetHostName(), GetMachineId(), getpid(), GetStartTicks(getpid()).value_or(0)};
}

std::optional<ProcessIdentity> ProcessIdentity::Parse(const std::string& text) {
  ProcessIdentity identity;
  std::istringstream fields(text);
  char separator = 0;
  std::getline(std::getline(fields, identity.host, '@'), identity.machine_id, '@');
  fields >> identity.pid >> separator >> identity.start_ticks;
  return fields && identity.pid > 0 ? std::optional(identity) : std::nullopt;
}

std::string ProcessIdentity::Serialize() const {
  return std::format("{}@{}@{}@{}", host, machine_id, pid, start_ticks);
}

std::string ProcessIdentity::FormatDescription() const {
  return std::format("process {} on {}", pid, host);
}

bool ProcessIdentity::IsOnLocalMachine() const { return machine_id == GetMachineId(); }

bool ProcessIdentity::IsRunning() const {
  if (const auto actual_ticks = GetStartTicks(pid)) return *actual_ticks == start_ticks;
  return kill(static_cast<pid_t>(pid), 0) != 0 && errno == EPERM;  // /proc may hide other users'.
}

void BlockStopSignal() { MaskStopSignal(SIG_BLOCK); }

void InstallStopSignalHandler() {
  struct sigaction action = {};
  action.sa_handler = [](int /*signal*/) { is_stop_requested = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGUSR1, &action, nullptr);
  MaskStopSignal(SIG_UNBLOCK);
}

bool IsStopRequested() { return is_stop_requested; }

}  // namespace wsdist::base
