#include "cli/commands/check_command.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/log.h"
#include "cli/flags/flag_options.h"
#include "cli/flags/flags.h"
#include "cli/main/dispatch.h"
#include "data/io/file_summary.h"
#include "data/io/line_reader.h"
#include "data/schema/dataset_validator.h"
#include "data/schema/schema_file.h"
#include "data/schema/slot_types.h"
#include "data/schema/token_limit.h"
#include "data/text/match_key.h"
#include "data/text/string_map.h"
#include "data/text/unicode.h"

namespace wsdist::cli {
namespace {

std::string_view GetTypeName(data::SlotType type) {
  return std::ranges::find_if(data::kSlotTypeNames,
                              [&](const auto& entry) { return entry.first == type; })
      ->second;
}

std::string FormatAsJson(const data::FileSummary& summary, const std::vector<data::SlotType>& types,
                         const std::vector<std::string>& warnings) {
  // The keys are distinct, so they are appended: an ordered object would search for each.
  using Json = nlohmann::ordered_json;
  Json::object_t slots;
  Json::object_t type_names;
  for (size_t index = 0; index < types.size(); ++index) {
    const data::SlotSummary& slot = summary.slots[index];
    Json::object_t values;
    for (const auto& [value, count] : slot.value_counts) values.emplace_back(value, count);
    slots.emplace_back(slot.name, std::move(values));
    type_names.emplace_back(slot.name, GetTypeName(types[index]));
  }
  Json bad_rows = Json::array();
  for (const auto& [line, message] : summary.bad_rows)
    bad_rows.push_back({{"line", line}, {"cause", message}});
  const Json report = {{"format", summary.layout.format}, {"rows", summary.row_count},
                       {"pairs", summary.pair_count},     {"mrs", summary.distinct_mr_count},
                       {"slots", std::move(slots)},       {"types", std::move(type_names)},
                       {"bad_rows", std::move(bad_rows)}, {"warnings", warnings}};
  return report.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string FormatAsText(const data::FileSummary& summary,
                         const std::vector<data::SlotType>& types) {
  constexpr size_t kMaxValuesShown = 8;
  std::string text =
      std::format("format    {}\npairs     {}\nmrs       {}\nbad rows  {}\n", summary.layout.format,
                  summary.pair_count, summary.distinct_mr_count, summary.bad_rows.size());
  if (summary.slots.empty()) return text;
  size_t width = 4;
  for (const data::SlotSummary& slot : summary.slots) width = std::max(width, slot.name.size());
  text += std::format("\n{:<{}}  {:<11}  {:>8}  {:>6}  most frequent\n", "slot", width, "type",
                      "uses", "values");
  for (size_t index = 0; index < types.size(); ++index) {
    const data::SlotSummary& slot = summary.slots[index];
    const auto& values = slot.value_counts;
    text += std::format("{:<{}}  {:<11}  {:>8}  {:>6} ", slot.name, width,
                        GetTypeName(types[index]), slot.occurrence_count, values.size());
    for (size_t rank = 0; rank < std::min(values.size(), kMaxValuesShown); ++rank)
      text += ' ' + data::QuoteForMessage(values[rank].first);
    text += values.size() > kMaxValuesShown ? " ...\n" : "\n";
  }
  return text;
}

class Checker {
 public:
  int Run(const std::string& file) {
    const bool has_other_data = IsFlagSet("unlabeled") || IsFlagSet("dev") || IsFlagSet("test");
    const bool is_labeled = has_other_data || IsFlagSet("schema");
    options_.are_flags_shared = has_other_data;
    options_.validate_row = [](const data::DatasetRow& row) {
      data::CheckTokenLimit(row.mr, row.text);
    };
    std::vector<data::DeclaredSlot> declared_slots;
    CollectError(FLAGS_schema, [&] { declared_slots = data::ReadSchemaFile(FLAGS_schema); });
    const data::SlotTypes declared_types = options_.slot_types = data::GetSlotTypes(declared_slots);
    const data::FileSummary summary =
        CheckFile(file, is_labeled ? std::optional(data::RequiredFields::kPairs) : std::nullopt,
                  [&](const data::DatasetRow& row) {
                    type_inferrer_.AddRow(row, true);
                    if (is_labeled) validator_.AddLabeled(row.mr, row.text);
                  });
    CheckPairCount(file, summary);
    options_.slot_types = summary.layout.slot_types;
    CheckOtherFiles(declared_slots);
    warnings_.append_range(validator_.GetWarnings());
    const std::vector<data::SlotType> types = type_inferrer_.InferTypes(summary, declared_types);
    PrintResult(FLAGS_json ? FormatAsJson(summary, types, warnings_)
                           : FormatAsText(summary, types));
    std::ranges::for_each(warnings_, base::LogWarning);
    std::ranges::for_each(errors_, base::LogError);
    return errors_.empty() ? base::kExitSuccess : base::kExitBadInput;
  }

 private:
  // An error in one of the other files must not hide the results for the rest.
  void CollectError(const std::string& file, const std::function<void()>& check) {
    try {
      if (!file.empty()) check();
    } catch (const base::InputError& error) {
      errors_.emplace_back(error.what());
    }
  }

  data::FileSummary CheckFile(const std::string& file,
                              std::optional<data::RequiredFields> required_fields,
                              const std::function<void(const data::DatasetRow&)>& on_row) {
    data::FileSummary summary = data::SummarizeFile(file, required_fields, options_, on_row);
    are_flags_used_ = are_flags_used_ || summary.layout.uses_flags;
    for (const std::string& note : summary.layout.notes) warnings_.push_back(file + ": " + note);
    for (const data::SlotSummary& slot : summary.slots) WarnOfSpellings(file, slot);
    for (const auto& [line, message] : summary.bad_rows) {
      (FLAGS_skip_bad_rows ? warnings_ : errors_)
          .push_back(data::FormatLineError(file, line, message));
    }
    if (summary.row_count == 0 && FLAGS_skip_bad_rows)
      errors_.push_back(file + " has no usable row");
    if (!summary.ambiguity_error.empty()) errors_.push_back(file + ": " + summary.ambiguity_error);
    return summary;
  }

  // A file without pairs passes only if nothing in it was meant as texts.
  void CheckPairCount(const std::string& file, const data::FileSummary& summary) {
    const data::DatasetLayout& layout = summary.layout;
    if (summary.pair_count > 0 || summary.row_count == 0) return;
    if (layout.has_unused_texts || layout.columns.text_index) {
      errors_.push_back(std::format(
          "{} has no usable pair: {}", file,
          layout.missing_text_reason.empty() ? "every text is empty" : layout.missing_text_reason));
    } else if (!layout.missing_text_reason.empty() && !layout.format.starts_with("JSON")) {
      warnings_.push_back(
          std::format("{} was read as MRs alone: {}", file, layout.missing_text_reason));
    }
  }

  // "loop." beside "loop" is more often a typo than another value. A run ignores letter case.
  void WarnOfSpellings(const std::string& file, const data::SlotSummary& slot) {
    data::StringMap<const std::string*> values_by_key;
    for (const auto& [value, count] : slot.value_counts) {
      const auto [first, is_new] = values_by_key.try_emplace(data::MakeMatchKey(value), &value);
      // Punctuation distinguishes numbers, and is all there is to a value such as "?".
      if (is_new || first->first.empty() || data::ContainsDigit(value)) continue;
      if (data::ToLowercase(value) == data::ToLowercase(*first->second)) continue;
      warnings_.push_back(std::format("{}: {} has both {} and {}, which are two values", file,
                                      slot.name, data::QuoteForMessage(*first->second),
                                      data::QuoteForMessage(value)));
      return;
    }
  }

  void CheckOtherFiles(const std::vector<data::DeclaredSlot>& declared_slots) {
    CollectError(FLAGS_unlabeled, [&] {
      CheckFile(FLAGS_unlabeled, data::RequiredFields::kMrs, [&](const data::DatasetRow& row) {
        validator_.AddUnlabeled(FLAGS_unlabeled, row.mr);
        type_inferrer_.AddRow(row, false);
      });
    });
    for (const data::DeclaredSlot& slot : declared_slots)
      validator_.AddUnlabeled(FLAGS_schema, {{{slot.name, "", {}}}});
    for (const std::string& file : {FLAGS_dev, FLAGS_test}) {
      CollectError(file, [&] {
        CheckFile(file, data::RequiredFields::kPairs, [&](const data::DatasetRow& row) {
          validator_.AddHeldOut(file, row.mr, row.text);
        });
      });
    }
    for (const char* flag : {"mr_column", "text_column", "slot_columns"}) {
      if (!options_.are_flags_shared || are_flags_used_ || !IsFlagSet(flag)) continue;
      warnings_.push_back(std::format("--{} applies to none of the files", flag));
    }
  }

  data::ReadOptions options_ = GetReadOptions();
  data::DatasetValidator validator_;
  data::SlotTypeInferrer type_inferrer_;
  bool are_flags_used_ = false;
  std::vector<std::string> warnings_;
  std::vector<std::string> errors_;
};

}  // namespace

int RunCheckCommand(const Invocation& invocation) { return Checker().Run(invocation.operand); }

}  // namespace wsdist::cli
