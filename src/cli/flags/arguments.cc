#include "cli/flags/arguments.h"

#include <algorithm>
#include <format>
#include <optional>
#include <ranges>

#include "base/error.h"
#include "cli/flags/flags.h"
#include "data/io/line_reader.h"
#include "data/text/unicode.h"

namespace wsdist::cli {
namespace {

constexpr int kMaxFlagFileDepth = 10;
constexpr Flag kFlagFile = {"flagfile", ~0U, NonEmptyString("FILE"), ""};

bool IsFlag(std::string_view argument) { return argument.size() > 1 && argument.front() == '-'; }

const Command& FindCommand(std::string_view name) {
  std::vector<std::string> names = {"help"};
  for (const Command& command : kCommands) {
    if (command.name == name) return command;
    names.emplace_back(command.name);
  }
  if (IsFlag(name)) {
    throw base::InputError(
        std::format("a command must come before {}; `wsdist help` lists them", name));
  }
  const std::string hint = FormatSuggestion(name, names);
  const std::string list =
      std::format("; `wsdist help{}` lists the commands", name.starts_with("pos ") ? " pos" : "");
  throw base::InputError(
      std::format("unknown command {}{}", data::QuoteForMessage(name), hint.empty() ? list : hint));
}

// Reads the one or two words of a command's name, and removes them from `arguments`.
const Command& ConsumeCommand(std::span<const std::string>& arguments) {
  const bool has_subcommand = arguments[0] == "pos" && arguments.size() > 1 &&
                              !IsFlag(arguments[1]) && arguments[1] != "help";
  const Command& command =
      FindCommand(has_subcommand ? arguments[0] + ' ' + arguments[1] : arguments[0]);
  arguments = arguments.subspan(has_subcommand ? 2 : 1);
  return command;
}

const Flag* FindFlag(std::string_view name) {
  if (name == kFlagFile.name) return &kFlagFile;
  const auto flag = std::ranges::find(GetAllFlags(), name, &Flag::name);
  return flag == GetAllFlags().end() ? nullptr : &*flag;
}

[[noreturn]] void ThrowUnknownFlag(const Command& command, std::string_view name) {
  std::vector<std::string> names = {"help", std::string(kFlagFile.name)};
  for (const Flag& flag : GetAllFlags()) {
    if ((flag.commands & command.id) != 0) names.emplace_back(flag.name);
  }
  std::string hint = FormatSuggestion(name, names, "--");
  if (hint.empty()) hint = std::format("; `wsdist help {}` lists its flags", command.name);
  throw base::InputError(FindFlag(name) == nullptr
                             ? std::format("unknown flag --{} for {}{}", name, command.name, hint)
                             : std::format("{} does not take --{}{}", command.name, name, hint));
}

struct FlagAssignment {
  const Flag* flag;
  std::optional<std::string> value;  // Empty if it is the next argument.
};

// Reads --name, --name=value or --noname, with one dash or two, and with - or _ in the name.
FlagAssignment ReadFlag(const Command& command, std::string_view argument) {
  argument.remove_prefix(argument.starts_with("--") ? 2 : 1);
  const size_t equals = argument.find('=');
  std::string name(data::TrimWhitespace(argument.substr(0, equals)));
  std::ranges::replace(name, '-', '_');
  FlagAssignment assignment{FindFlag(name), std::nullopt};
  const auto is_boolean = [](const Flag* flag) {
    return flag != nullptr && flag->constraint.kind == FlagConstraint::Kind::kBoolean;
  };
  if (equals != std::string::npos) {
    assignment.value = argument.substr(equals + 1);
  } else if (is_boolean(assignment.flag)) {
    assignment.value = "true";
  } else if (name.starts_with("no") && is_boolean(FindFlag(name.substr(2)))) {
    assignment = {FindFlag(name.substr(2)), "false"};
  }
  if (assignment.flag == nullptr || (assignment.flag->commands & command.id) == 0) {
    ThrowUnknownFlag(command, name);
  }
  return assignment;
}

// A flag file's line: `--name=value` or `--name value`, and the value may be in quotes.
FlagAssignment ReadFlagLine(const Command& command, std::string_view line) {
  if (!IsFlag(line))
    throw base::InputError("expected --name=value but found " + data::QuoteForMessage(line));
  const size_t name_end = line.find_first_of("= \t");
  if (name_end == std::string::npos) return ReadFlag(command, line);
  std::string_view value = data::TrimWhitespace(line.substr(name_end));
  if (value.starts_with('=')) value = data::TrimWhitespace(value.substr(1));
  if (value.size() > 1 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'')) {
    value = value.substr(1, value.size() - 2);
  }
  return ReadFlag(command, std::format("{}={}", line.substr(0, name_end), value));
}

void ApplyFlag(const FlagAssignment& assignment, Invocation& invocation, int depth = 0) {
  const Flag& flag = *assignment.flag;
  if (!assignment.value) throw base::InputError(std::format("--{} needs a value", flag.name));
  if (&flag != &kFlagFile) {
    SetFlag(flag, *assignment.value);
    invocation.flags.push_back(std::format("--{}={}", flag.name, *assignment.value));
    return;
  }
  if (depth == kMaxFlagFileDepth)
    throw base::InputError("flag files include each other in a cycle");
  data::LineReader lines(*assignment.value);
  while (const std::optional<std::string_view> line = lines.ReadLine()) {
    const std::string_view text = data::TrimWhitespace(*line);
    if (text.empty() || text.starts_with('#')) continue;
    try {
      ApplyFlag(ReadFlagLine(*invocation.command, text), invocation, depth + 1);
    } catch (const base::InputError& error) {
      throw base::InputError(
          data::FormatLineError(lines.name(), lines.line_number(), error.what()));
    }
  }
}

void CheckRequiredArguments(std::span<const std::string> operands, Invocation& invocation) {
  const Command& command = *invocation.command;
  const auto throw_usage_error = [&](std::string_view message) {
    throw base::InputError(
        std::format("{} {}. Example: {}", command.name, message, command.example));
  };
  const size_t expected_count = command.operand.empty() ? 0 : 1;
  if (operands.size() > expected_count)
    throw_usage_error("does not take the argument " +
                      data::QuoteForMessage(operands[expected_count]));
  if (operands.size() < expected_count) throw_usage_error(std::format("needs {}", command.operand));
  if (expected_count > 0) invocation.operand = operands.front();
  for (const auto part : std::views::split(command.required_flags, ' ')) {
    const std::string_view name(part.begin(), part.end());
    if (!IsFlagSet(name)) throw_usage_error(std::format("needs --{}", name));
  }
  if (command.id == kEvaluate && IsFlagSet("model") == IsFlagSet("outputs")) {
    throw_usage_error("needs either --model or --outputs");
  }
}

}  // namespace

Invocation ParseArguments(std::span<const std::string> arguments) {
  using enum Invocation::Action;
  const auto flags_end = std::ranges::find(arguments, "--");
  const auto has_argument = [&](std::string_view argument) {
    return std::find(arguments.begin(), flags_end, argument) != flags_end;
  };
  Invocation invocation;
  const std::string first = arguments.empty() ? "help" : arguments.front();
  if (first == "version" || has_argument("--version")) {
    invocation.action = kVersion;
    return invocation;
  }
  if (first == "help" || has_argument("--help") || has_argument("-help") || has_argument("-h")) {
    invocation.action = kHelp;
    const auto topic = std::ranges::find_if(arguments, [](const std::string& argument) {
      return argument != "help" && !IsFlag(argument);
    });
    arguments = {topic, arguments.end()};
    if (!arguments.empty()) invocation.command = &ConsumeCommand(arguments);
    return invocation;
  }
  invocation.command = &ConsumeCommand(arguments);
  if (invocation.command->id == kPos) {
    if (!arguments.empty() && arguments[0] != "help") {
      throw base::InputError(
          std::format("a command must come before {}; `wsdist help pos` lists them", arguments[0]));
    }
    invocation.action = kHelp;
    if (arguments.size() > 1) invocation.command = &FindCommand("pos " + arguments[1]);
    return invocation;
  }
  std::vector<std::string> operands;
  for (auto argument = arguments.begin(); argument != flags_end; ++argument) {
    if (!IsFlag(*argument)) {
      operands.push_back(*argument);
      continue;
    }
    FlagAssignment assignment = ReadFlag(*invocation.command, *argument);
    if (!assignment.value && argument + 1 != flags_end && !argument[1].starts_with("--")) {
      assignment.value = *++argument;
    }
    ApplyFlag(assignment, invocation);
  }
  if (flags_end != arguments.end()) operands.insert(operands.end(), flags_end + 1, arguments.end());
  CheckRequiredArguments(operands, invocation);
  return invocation;
}

}  // namespace wsdist::cli
