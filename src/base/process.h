#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace wsdist::base {

std::string GetHostName();

// Identifies a process across hosts and time. The serialized form is valid in file names.
struct ProcessIdentity {
  static ProcessIdentity GetCurrent();
  // Parses what Serialize returns, and ignores what follows it.
  static std::optional<ProcessIdentity> Parse(const std::string& text);
  std::string Serialize() const;
  // As in "process 12 on node3".
  std::string FormatDescription() const;

  // Whether it is visible to this process: the same kernel, since the same boot, in the same
  // container.
  bool IsOnLocalMachine() const;
  // For a process on this machine. A zombie is not running.
  bool IsRunning() const;

  std::string host;
  std::string machine_id;
  int64_t pid = 0;
  int64_t start_ticks = 0;  // In ticks since boot, because process IDs are reused.
};

// Keeps SIGUSR1 pending until InstallStopSignalHandler, so that it cannot end the process. Call
// it first in main. It lasts through exec, and so through the next program's loading.
void BlockStopSignal();
// From now on SIGUSR1, a pending one included, only makes IsStopRequested true.
void InstallStopSignalHandler();
bool IsStopRequested();

}  // namespace wsdist::base
