#pragma once

#include <string>

#include "cli/commands/commands.h"

namespace wsdist::cli {

std::string FormatGeneralHelp();
// Its summary, its own flags and an example.
std::string FormatCommandHelp(const Command& command);

}  // namespace wsdist::cli
