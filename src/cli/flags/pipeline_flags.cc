#include "cli/flags/pipeline_flags.h"

#include <gflags/gflags.h>

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "base/error.h"
#include "cli/flags/flags.h"
#include "data/text/unicode.h"
#include "run/saved_settings.h"

namespace wsdist::cli {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// The result stays valid when a later command starts in another directory.
std::string MakeAbsolute(const std::string& path) { return fs::absolute(path).lexically_normal(); }

// Returns the distinct items of `list`, trimmed.
std::vector<std::string> SplitList(const std::string& list, char separator) {
  std::vector<std::string> items;
  for (const auto part : std::views::split(list, separator)) {
    const std::string item(data::TrimWhitespace({part.begin(), part.end()}));
    if (!std::ranges::contains(items, item)) items.push_back(item);
  }
  return items;
}

// Has a key for each setting and each file option, with a value of its type.
json GetDefaultSettings() {
  json settings = run::PipelineConfig();
  for (const std::string_view name : run::kFileOptionNames) settings[name] = "";
  return settings;
}

json ParseHeuristics(const std::string& list) {
  const std::vector<std::string> names(run::kHeuristicNames.begin(), run::kHeuristicNames.end());
  std::vector<std::string> items = SplitList(list, ',');
  for (const std::string& item : items) {
    if (std::ranges::contains(names, item)) continue;
    std::string hint = FormatSuggestion(item, names);
    if (hint.empty()) hint = "; they are " + json(names).dump();
    throw base::InputError(std::format("--disable has {}, which is not a heuristic{}",
                                       data::QuoteForMessage(item), hint));
  }
  std::ranges::sort(items);
  return items;
}

json GetSettingValue(const Flag& flag) {
  const std::string name(flag.name);
  std::string value;
  gflags::GetCommandLineOption(name.c_str(), &value);
  if (name == "disable") return ParseHeuristics(value);
  if (std::ranges::contains(run::kFileSettings, name) ||
      (name == "annotator" && fs::is_directory(value))) {
    value = MakeAbsolute(value);
  }
  return GetDefaultSettings().at(name).is_string() ? json(value) : json::parse(value);
}

// `list_flag` is the flag whose value has `name`, for the error message.
const Flag& FindSettingFlag(std::string_view list_flag, std::string_view name) {
  const json settings = GetDefaultSettings();
  std::vector<std::string> names;
  for (const Flag& flag : GetAllFlags()) {
    if (!settings.contains(flag.name)) continue;
    if (flag.name == name) return flag;
    names.emplace_back(flag.name);
  }
  throw base::InputError(std::format("--{} has {}, which is not a setting{}", list_flag,
                                     data::QuoteForMessage(name), FormatSuggestion(name, names)));
}

// Returns what `--name=value` would set, after the same validation.
json ParseSettingValue(const std::string& name, const std::string& value) {
  const Flag& flag = FindSettingFlag("systems", name);
  const gflags::FlagSaver saved_flags;
  SetFlag(flag, value);
  return GetSettingValue(flag);
}

// Adds what depends on the flags' order: every --labeled file, and each file option that follows
// several files, each time for the file before it. For other flags the last value counts.
void AddOrderedFlags(const Invocation& invocation, json& overrides) {
  std::vector<std::string> labeled_paths;
  std::string last_path;
  std::map<std::string, std::map<std::string, std::string>> values;  // By option, then by path.
  for (const std::string& flag : invocation.flags) {
    const size_t equals = flag.find('=');
    const std::string name = flag.substr(2, equals - 2);
    const std::string value = flag.substr(equals + 1);
    if (std::ranges::contains(run::kFileSettings, name) || name == "input")
      last_path = MakeAbsolute(value);
    if (name == "labeled" && !std::ranges::contains(labeled_paths, last_path))
      labeled_paths.push_back(last_path);
    if (std::ranges::contains(run::kFileOptionNames, name) && !last_path.empty())
      values[name][last_path] = value;
  }
  if (!labeled_paths.empty()) {
    overrides["labeled"] = labeled_paths.front();
    overrides["more_labeled"] = std::vector(labeled_paths.begin() + 1, labeled_paths.end());
  }
  for (const auto& [name, values_by_path] : values) {
    if (values_by_path.size() < 2) continue;
    overrides.erase(name);
    for (const auto& [path, value] : values_by_path) overrides["file_options"][path][name] = value;
  }
}

run::SystemConfig ParseSystem(const std::string& description) {
  run::SystemConfig system{description, json::object()};
  std::string disabled = FLAGS_disable;
  for (const std::string& part : SplitList(description, '+')) {
    const size_t equals = part.find('=');
    const std::string name = equals == std::string::npos ? "system" : part.substr(0, equals);
    std::string value = part.substr(equals + 1);
    if (name == "seed" || name == "labeled_count")
      throw base::InputError("give seeds to --seeds, and numbers of pairs to --budgets");
    if (name == "disable") value = disabled += (disabled.empty() ? "" : ",") + value;
    system.config_overrides[name] = ParseSettingValue(name, value);
  }
  return system;
}

}  // namespace

json GetFileOptions() {
  json options = json::object();
  for (const std::string_view name : run::kFileOptionNames) {
    if (IsFlagSet(name)) options[name] = GetSettingValue(FindSettingFlag("", name));
  }
  return options;
}

json GetConfigOverrides(const Invocation& invocation) {
  json overrides = json::object();
  for (const std::string& name : SplitList(FLAGS_forget, ','))
    overrides[FindSettingFlag("forget", name).name] = nullptr;
  const bool has_only_input =
      IsFlagSet("input") && std::ranges::none_of(run::kFileSettings, IsFlagSet);
  const json settings = GetDefaultSettings();
  for (const Flag& flag : GetAllFlags()) {
    const bool is_read_flag =
        std::ranges::contains(run::kFileOptionNames, flag.name) || flag.name == "skip_bad_rows";
    if (settings.contains(flag.name) && IsFlagSet(flag.name) && !(has_only_input && is_read_flag))
      overrides[flag.name] = GetSettingValue(flag);
  }
  AddOrderedFlags(invocation, overrides);
  return overrides;
}

run::ExperimentGrid GetExperimentGrid() {
  run::ExperimentGrid grid;
  for (const std::string& description :
       SplitList(IsFlagSet("systems") ? FLAGS_systems : FLAGS_system, ',')) {
    grid.systems.push_back(ParseSystem(description));
  }
  for (const std::string& budget : SplitList(FLAGS_budgets, ',')) {
    grid.budgets.push_back(
        budget == "all" ? 0 : ParseSettingValue("labeled_count", budget).get<int64_t>());
  }
  for (const std::string& seed : SplitList(FLAGS_seeds, ','))
    grid.seeds.push_back(ParseSettingValue("seed", seed));
  if (grid.budgets.empty()) grid.budgets = {FLAGS_labeled_count};
  if (grid.seeds.empty()) grid.seeds = {FLAGS_seed};
  return grid;
}

}  // namespace wsdist::cli
