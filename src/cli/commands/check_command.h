#pragma once

#include "cli/flags/arguments.h"

namespace wsdist::cli {

int RunCheckCommand(const Invocation& invocation);

}  // namespace wsdist::cli
