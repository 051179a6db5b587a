#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>

namespace wsdist::base {

// Returns the value of the first of `names` that is set and not empty, or `default_value`.
std::string GetEnvironmentVariable(std::initializer_list<const char*> names,
                                   std::string default_value = {});
// Returns that value if it starts with an integer.
std::optional<int64_t> GetEnvironmentInteger(std::initializer_list<const char*> names);

}  // namespace wsdist::base
