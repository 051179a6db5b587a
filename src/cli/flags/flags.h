#pragma once

#include <gflags/gflags_declare.h>

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

// Declares FLAGS_<name> for each line of flags.def. Only src/cli reads them.
#define WSDIST_FLAG(type, name, value, commands, constraint, help) DECLARE_##type(name);
#include "cli/flags/flags.def"
#undef WSDIST_FLAG

namespace wsdist::cli {

// Which values a flag takes.
struct FlagConstraint {
  enum class Kind { kBoolean, kString, kChoice, kNumber };

  Kind kind;
  // Stands for the value in help. For a choice, the values separated by "|".
  std::string_view value_name;
  double min_value = 0;
  double max_value = std::numeric_limits<double>::infinity();
};
constexpr FlagConstraint BooleanFlag() { return {FlagConstraint::Kind::kBoolean, ""}; }
// Any text but the empty one, which is more often an unset shell variable than intended.
constexpr FlagConstraint NonEmptyString(std::string_view value_name) {
  return {FlagConstraint::Kind::kString, value_name};
}
constexpr FlagConstraint OneOf(std::string_view choices) {
  return {FlagConstraint::Kind::kChoice, choices};
}
constexpr FlagConstraint AtLeast(double min_value) {
  return {FlagConstraint::Kind::kNumber, "N", min_value};
}
constexpr FlagConstraint Between(double min_value, double max_value) {
  return {FlagConstraint::Kind::kNumber, "N", min_value, max_value};
}

struct Flag {
  std::string_view name;
  uint32_t commands;  // CommandSet bits.
  FlagConstraint constraint;
  std::string_view help;
};
std::span<const Flag> GetAllFlags();

// Throws InputError, saying what the flag takes, if it does not take this value.
void SetFlag(const Flag& flag, const std::string& value);
// As help shows it: empty for a boolean flag, and for a default that means "not set".
std::string FormatDefaultValue(const Flag& flag);

// Whether the command line or a flag file set it, even at its default value. `name` has no dashes.
bool IsFlagSet(std::string_view name);

// "; did you mean X?" for the nearest candidate, or "" if none is near.
std::string FormatSuggestion(std::string_view word, std::span<const std::string> candidates,
                             std::string_view prefix = "");

}  // namespace wsdist::cli
