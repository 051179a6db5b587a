#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/commands/commands.h"

namespace wsdist::cli {

struct Invocation {
  enum class Action { kRun, kHelp, kVersion };

  Action action = Action::kRun;
  const Command* command = nullptr;  // Null for the version and the general help.
  std::string operand;
  // Every explicitly set flag, as --name=value, with flag files expanded.
  std::vector<std::string> flags;
};

// Parses the arguments after the program's name and sets the flags. Throws InputError for bad
// usage. gflags' own parser is not used: it exits with code 1, and it knows nothing of commands.
Invocation ParseArguments(std::span<const std::string> arguments);

}  // namespace wsdist::cli
