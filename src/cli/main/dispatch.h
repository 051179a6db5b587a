#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "cli/flags/arguments.h"

namespace wsdist::cli {

// Runs a command whose flags are set and checked, and returns the exit code. What it throws is
// shown once and mapped as in base/error.h. Under mpirun, the handlers of wsdist-pipeline are
// called on every rank and the others on rank 0 alone.
using CommandHandler = std::function<int(const Invocation&)>;

// The body of a program's main. Executes the sibling program for a command that is not in
// `handlers`.
int RunMain(int argc, char** argv, const std::map<std::string_view, CommandHandler>& handlers);

// Writes to standard output and flushes. Throws if it can't, as on a full disk.
void PrintResult(std::string_view text);

}  // namespace wsdist::cli
