#include "cli/flags/flags.h"

#include <gflags/gflags.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <ranges>
#include <stdexcept>
#include <vector>

#include "base/error.h"
#include "cli/commands/commands.h"
#include "data/text/unicode.h"

#define WSDIST_FLAG(type, name, value, commands, constraint, help) DEFINE_##type(name, value, help);
#include "cli/flags/flags.def"
#undef WSDIST_FLAG

namespace wsdist::cli {
namespace {

constexpr std::array kFlags = std::to_array<Flag>({
#define WSDIST_FLAG(type, name, value, commands, constraint, help) \
  {#name, commands, constraint, help},
#include "cli/flags/flags.def"
#undef WSDIST_FLAG
});

gflags::CommandLineFlagInfo GetFlagInfo(std::string_view name) {
  gflags::CommandLineFlagInfo info;
  if (!gflags::GetCommandLineFlagInfo(std::string(name).c_str(), &info)) {
    throw std::logic_error(std::format("flags.def has no flag {}", name));
  }
  return info;
}

std::vector<std::string> ListChoices(const FlagConstraint& constraint) {
  std::vector<std::string> choices;
  for (const auto choice : std::views::split(constraint.value_name, '|')) {
    choices.emplace_back(choice.begin(), choice.end());
  }
  return choices;
}

// NaN for a text that is not a number.
double ParseNumber(std::string_view text) {
  double number = NAN;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return end == text.data() + text.size() && std::isfinite(number) ? number : NAN;
}

bool IsValueAllowed(const FlagConstraint& constraint, const std::string& value) {
  if (constraint.kind == FlagConstraint::Kind::kChoice)
    return std::ranges::contains(ListChoices(constraint), value);
  if (constraint.kind != FlagConstraint::Kind::kNumber) return !value.empty();
  return ParseNumber(value) >= constraint.min_value && ParseNumber(value) <= constraint.max_value;
}

std::string FormatExpectedValue(const Flag& flag) {
  const FlagConstraint& constraint = flag.constraint;
  if (constraint.kind == FlagConstraint::Kind::kBoolean) return "true or false";
  if (constraint.kind == FlagConstraint::Kind::kString)
    return "a " + data::ToLowercase(constraint.value_name);
  if (constraint.kind == FlagConstraint::Kind::kChoice) return std::string(constraint.value_name);
  const std::string_view number =
      GetFlagInfo(flag.name).type == "double" ? "number" : "whole number";
  return std::isinf(constraint.max_value)
             ? std::format("a {} from {}", number, constraint.min_value)
             : std::format("a {} from {} to {}", number, constraint.min_value,
                           constraint.max_value);
}

}  // namespace

std::span<const Flag> GetAllFlags() { return kFlags; }

void SetFlag(const Flag& flag, const std::string& value) {
  if (IsValueAllowed(flag.constraint, value) &&
      !gflags::SetCommandLineOption(std::string(flag.name).c_str(), value.c_str()).empty()) {
    return;
  }
  const bool choice = flag.constraint.kind == FlagConstraint::Kind::kChoice;
  throw base::InputError(std::format(
      "--{} takes {}, not {}{}", flag.name, FormatExpectedValue(flag), data::QuoteForMessage(value),
      choice ? FormatSuggestion(value, ListChoices(flag.constraint)) : ""));
}

std::string FormatDefaultValue(const Flag& flag) {
  const gflags::CommandLineFlagInfo info = GetFlagInfo(flag.name);
  if (flag.constraint.kind == FlagConstraint::Kind::kBoolean ||
      !IsValueAllowed(flag.constraint, info.default_value))
    return "";
  // gflags prints 17 digits.
  return info.type == "double" ? std::format("{}", ParseNumber(info.default_value))
                               : info.default_value;
}

bool IsFlagSet(std::string_view name) { return !GetFlagInfo(name).is_default; }

std::string FormatSuggestion(std::string_view word, std::span<const std::string> candidates,
                             std::string_view prefix) {
  const std::string nearest = data::FindClosestMatch(word, candidates);
  return nearest.empty() ? "" : std::format("; did you mean {}{}?", prefix, nearest);
}

}  // namespace wsdist::cli
