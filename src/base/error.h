#pragma once

#include <stdexcept>

namespace wsdist::base {

enum ExitCode : int { kExitSuccess = 0, kExitFailure = 1, kExitBadInput = 2, kExitStopped = 75 };

// Bad usage or input, which the user can correct. The message names the file, line and cause.
// Any other exception ends the program with kExitFailure.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Thrown on every rank together, after a stop was all-reduced and the work is saved.
class StopRequested : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace wsdist::base
