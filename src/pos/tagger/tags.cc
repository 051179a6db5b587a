#include "pos/tagger/tags.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <vector>

#include "data/text/unicode.h"
#include "pos/io/string_split.h"
#include "pos/io/table_row.h"

namespace wsdist::pos {
namespace {

constexpr std::array<std::string_view, kTagCount> kDefaultUdNames = {
    "NOUN", "VERB", "ADJ", "ADV", "PRON", "DET", "ADP", "NUM", "CCONJ", "PART", "PUNCT", "X"};
constexpr auto kOtherUdNames = std::to_array<std::pair<std::string_view, Tag>>(
    {{"PROPN", kNoun}, {"AUX", kVerb}, {"SCONJ", kConj}, {"SYM", kOther}, {"INTJ", kOther}});

}  // namespace

std::optional<Tag> FindTag(std::string_view name) {
  static const data::StringMap<Tag> tag_by_name = [] {
    data::StringMap<Tag> tags;
    for (const auto& [ud_name, tag] : kOtherUdNames) tags.emplace(ud_name, tag);
    for (int tag = 0; tag < kTagCount; ++tag) {
      tags.emplace(kTagNames[tag], static_cast<Tag>(tag));
      tags.emplace(kDefaultUdNames[tag], static_cast<Tag>(tag));
    }
    return tags;
  }();
  std::string uppercase_name(name);
  for (char& letter : uppercase_name) {
    if (letter >= 'a' && letter <= 'z') letter -= 'a' - 'A';
  }
  const auto entry = tag_by_name.find(uppercase_name);
  return entry == tag_by_name.end() ? std::nullopt : std::optional(entry->second);
}

std::string_view GetTagName(Tag tag, TagScheme scheme, std::string_view input_name) {
  if (scheme == TagScheme::kUniversal) return kTagNames[tag];
  return std::ranges::contains(kOtherUdNames, std::pair(input_name, tag)) ? input_name
                                                                          : kDefaultUdNames[tag];
}

std::string FormatTags(TagSet tags) {
  if (tags == kAnyTag) return "_";
  std::string text;
  for (int tag = 0; tag < kTagCount; ++tag) {
    if (ContainsTag(tags, tag)) text.append(text.empty() ? "" : "|").append(kTagNames[tag]);
  }
  return text;
}

TagNames::TagNames(const std::filesystem::path& tag_map_file) {
  if (tag_map_file.empty()) return;
  data::LineReader lines(tag_map_file);
  std::vector<std::string_view> words;
  while (const auto line = lines.ReadLine()) {
    if (IsEmptyRow(*line)) continue;
    SplitAtSpaces(*line, words);
    const std::vector<std::string> fields =
        words.size() == 1 ? SplitTableRow(*line)
                          : std::vector<std::string>(words.begin(), words.end());
    const auto tag = fields.size() == 2 ? FindTag(fields[1]) : std::nullopt;
    if (!tag)
      ThrowParseError(lines, "expected a fine tag and a universal tag but found " +
                                 data::QuoteForMessage(*line));
    if (fine_tags_.emplace(fields[0], MakeTagSet(*tag)).first->second != MakeTagSet(*tag)) {
      ThrowParseError(lines, data::QuoteForMessage(fields[0]) + " is mapped to another tag above");
    }
  }
  if (fine_tags_.empty()) throw base::InputError(lines.name() + " lists no tag");
}

std::optional<TagSet> TagNames::FindFineTag(std::string_view name) const {
  const auto entry = fine_tags_.find(name);
  return entry == fine_tags_.end() ? std::nullopt : std::optional(entry->second);
}

TagSet TagNames::Parse(std::string_view names, const data::LineReader& lines) const {
  if (const auto fine_tags = FindFineTag(names)) return *fine_tags;
  if (const auto tag = FindTag(data::TrimWhitespace(names))) return MakeTagSet(*tag);
  if (!names.contains('|')) {
    ThrowParseError(lines,
                    std::format("unknown tag {}. The tags are UD's or {}; --tag_map maps others",
                                data::QuoteForMessage(names),
                                "NOUN VERB ADJ ADV PRON DET ADP NUM CONJ PRT . X"));
  }
  TagSet tags = 0;
  for (const auto name : std::views::split(names, '|')) {
    tags |= Parse(std::string_view(name.begin(), name.end()), lines);
  }
  return tags;
}

}  // namespace wsdist::pos
