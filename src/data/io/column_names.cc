#include "data/io/column_names.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "data/io/csv_fields.h"
#include "data/text/unicode.h"
#include "data/text/word_tokenizer.h"

namespace wsdist::data {
namespace {

// Each list has a space before and after every key.
constexpr auto kNamesByRole = std::to_array<std::pair<ColumnRole, std::string_view>>({
    {ColumnRole::kMr, " mr mrs meaningrepresentation "},
    {ColumnRole::kGenericMr, " input source da data record dialogact dialogueact "},
    {ColumnRole::kText, " text "},
    {ColumnRole::kReference, " ref reference humanreference target "},
    {ColumnRole::kGenericText, " output sentence utterance response "},
    {ColumnRole::kReferences, " texts refs references humanreferences targets "},
    {ColumnRole::kUtterance, " utt query tokens words seqin "},
    {ColumnRole::kIntent, " intent intents intentname intentlabel "},
    {ColumnRole::kBookkeeping,
     " # id idx index row no nr note notes comment comments remark remarks split gemid "
     "gemparentid conceptsetid "},
});
constexpr std::string_view kOutputNames =
    " output outputs prediction predictions pred preds hypothesis hypotheses hyp hyps generated "
    "generatedtext generation completion systemoutput modeloutput ";
constexpr std::string_view kEntityListNames =
    " entities ents spans slots label labels annotations ";

bool ContainsKey(std::string_view list, std::string_view key) {
  return list.contains(' ' + std::string(key) + ' ');
}

ColumnRole FindRole(std::string_view key) {
  for (const auto& [role, names] : kNamesByRole) {
    if (ContainsKey(names, key)) return role;
  }
  return ColumnRole::kNone;
}

}  // namespace

std::string NormalizeColumnName(std::string_view name) {
  std::string key = NormalizeForMatching(CollapseWhitespace(name));
  std::erase_if(key, [](char byte) { return byte == ' ' || byte == '_' || byte == '-'; });
  return key;
}

ColumnRole GetColumnRole(std::string_view key) {
  if (key.empty() || key.starts_with("unnamed:")) return ColumnRole::kBookkeeping;
  // As in ref2, and in ref.1, which pandas writes for a repeated header.
  const std::string_view stem = key.substr(0, key.find_last_not_of(".0123456789") + 1);
  if (stem.size() == key.size() || key.ends_with('.')) return FindRole(key);
  const ColumnRole role = FindRole(stem);
  return role == ColumnRole::kText || role == ColumnRole::kReference ||
                 role == ColumnRole::kReferences
             ? ColumnRole::kReferences
             : ColumnRole::kNone;
}

bool IsOutputName(std::string_view key) { return ContainsKey(kOutputNames, key); }

bool IsEntityListName(std::string_view key) { return ContainsKey(kEntityListNames, key); }

HeaderMatch MatchHeaderName(std::string_view name, RequiredFields required_fields,
                            const ReadOptions& options) {
  constexpr size_t kMaxNameBytes = 200;
  const std::string key = name.size() > kMaxNameBytes ? "" : NormalizeColumnName(name);
  if (key.empty()) return HeaderMatch::kNone;
  std::vector<std::string> requested_names = SplitColumnList(options.slot_columns);
  requested_names.insert(requested_names.end(), {options.mr_column, options.text_column});
  if (!ParseColumnIndex(key) && std::ranges::contains(requested_names, key, NormalizeColumnName))
    return HeaderMatch::kExplicit;
  const ColumnRole role = GetColumnRole(key);
  if (role == ColumnRole::kMr || name == kReviewColumnName) return HeaderMatch::kMr;
  if (role == ColumnRole::kText || role == ColumnRole::kReference ||
      (required_fields == RequiredFields::kOutputs && IsOutputName(key))) {
    return HeaderMatch::kText;
  }
  return role == ColumnRole::kGenericText || role == ColumnRole::kReferences
             ? HeaderMatch::kGenericText
             : HeaderMatch::kNone;
}

std::vector<std::string> SplitColumnList(std::string_view list) {
  std::vector<CsvField> fields;
  if (!list.empty()) SplitCsvRow(list, ',', fields);
  std::vector<std::string> names;
  for (CsvField& field : fields) {
    if (!field.text.empty()) names.push_back(std::move(field.text));
  }
  return names;
}

std::optional<size_t> ParseUnsignedInteger(std::string_view text) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<size_t> ParseColumnIndex(std::string_view flag_value) {
  const size_t number = ParseUnsignedInteger(flag_value).value_or(0);
  return number == 0 ? std::nullopt : std::optional(number - 1);
}

}  // namespace wsdist::data
