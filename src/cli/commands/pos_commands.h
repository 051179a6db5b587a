#pragma once

#include <map>
#include <string_view>

#include "cli/main/dispatch.h"

namespace wsdist::cli {

// Returns `handlers` with the handlers of the `wsdist pos` subcommands added.
std::map<std::string_view, CommandHandler> AddPosCommands(
    std::map<std::string_view, CommandHandler> handlers);

}  // namespace wsdist::cli
