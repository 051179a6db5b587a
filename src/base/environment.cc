#include "base/environment.h"

#include <charconv>
#include <cstdlib>

namespace wsdist::base {

std::string GetEnvironmentVariable(std::initializer_list<const char*> names,
                                   std::string default_value) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value && *value) return value;
  }
  return default_value;
}

std::optional<int64_t> GetEnvironmentInteger(std::initializer_list<const char*> names) {
  const std::string text = GetEnvironmentVariable(names);
  int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) {
    return std::nullopt;
  }
  return number;
}

}  // namespace wsdist::base
