#include "pos/io/dictionary.h"

#include <algorithm>
#include <format>
#include <functional>
#include <nlohmann/json.hpp>

#include "data/text/unicode.h"
#include "pos/io/string_split.h"
#include "pos/io/table_row.h"

namespace wsdist::pos {
namespace {

using EntryCallback = std::function<void(std::string_view word, TagSet tags)>;

// Returns 0 for affixes, phrases, characters and other entries that are not words.
TagSet MapWiktionaryTag(std::string_view part_of_speech) {
  static const data::StringMap<Tag> tags = {
      {"noun", kNoun},    {"name", kNoun},   {"verb", kVerb},  {"adj", kAdj},
      {"adv", kAdv},      {"pron", kPron},   {"det", kDet},    {"article", kDet},
      {"prep", kAdp},     {"postp", kAdp},   {"num", kNum},    {"conj", kConj},
      {"particle", kPrt}, {"punct", kPunct}, {"intj", kOther}, {"symbol", kOther}};
  const auto entry = tags.find(part_of_speech);
  return entry == tags.end() ? 0 : MakeTagSet(entry->second);
}

// The list of forms also holds metadata of the inflection table, and related words.
bool IsInflection(const nlohmann::json& form) {
  constexpr auto kNonInflectionTags = std::to_array<std::string_view>(
      {"table-tags", "inflection-template", "class", "auxiliary", "romanization", "classifier"});
  const auto tags = form.value("tags", std::vector<std::string>());
  return std::ranges::find_first_of(tags, kNonInflectionTags) == tags.end() &&
         form.value("form", "-") != "-";
}

void ReadWiktextractLine(std::string_view line, const data::LineReader& lines,
                         std::string& language, const EntryCallback& on_entry) {
  try {
    const auto entry = nlohmann::json::parse(line);
    if (entry.contains("redirect")) return;
    const std::string language_code = entry.value("lang_code", language);
    if (!language.empty() && language_code != language) {
      ThrowParseError(
          lines,
          std::format("this entry's language is {} and those above are {}; keep one",
                      data::QuoteForMessage(language_code), data::QuoteForMessage(language)));
    }
    language = language_code;
    const TagSet tags = MapWiktionaryTag(entry.at("pos").get<std::string>());
    if (tags == 0) return;
    on_entry(data::NormalizeNfc(entry.at("word").get<std::string>()), tags);
    for (const auto& form : entry.value("forms", nlohmann::json::array())) {
      if (IsInflection(form))
        on_entry(data::NormalizeNfc(form.at("form").get<std::string>()), tags);
    }
  } catch (const nlohmann::json::exception& error) {
    ThrowParseError(lines,
                    std::format("expected wiktextract's JSON with word and pos: {}", error.what()));
  }
}

void ReadEntries(const std::filesystem::path& file, const TagNames& names,
                 const EntryCallback& on_entry) {
  data::LineReader lines(file);
  std::string language;
  std::vector<std::string_view> tag_names;
  bool is_first_row = true;
  while (const auto line = lines.ReadLine()) {
    if (IsEmptyRow(*line)) continue;
    if (line->starts_with("# ") && !line->contains('\t')) continue;
    if (line->starts_with("{\"")) {
      ReadWiktextractLine(*line, lines, language, on_entry);
      continue;
    }
    const std::vector<std::string> row = SplitTableRow(*line);
    if (std::exchange(is_first_row, false) && IsHeaderRow(row) && !names.FindFineTag(row[1]))
      continue;
    if (row.size() < 2)
      ThrowParseError(lines,
                      "expected a word, a tab and a tag but found " + data::QuoteForMessage(*line));
    for (size_t column = 1; column < row.size(); ++column) {
      SplitAtSpaces(row[column], tag_names);
      for (const std::string_view name : tag_names) on_entry(row[0], names.Parse(name, lines));
    }
  }
}

}  // namespace

Lexicon ReadLexicon(const std::filesystem::path& dictionary, const std::filesystem::path& overrides,
                    const TagNames& names) {
  Lexicon lexicon;
  const auto read_file = [&](const std::filesystem::path& file,
                             std::array<TagSet, 2> LexiconEntry::* field) {
    if (file.empty()) return;
    ReadEntries(file, names, [&](std::string_view word, TagSet tags) {
      const NormalizedWord normalized = NormalizeWord(word);
      (lexicon.Add(normalized.key).*field)[normalized.is_capitalized() ? 1 : 0] |= tags;
    });
  };
  read_file(dictionary, &LexiconEntry::dictionary_tags);
  if (!dictionary.empty() && lexicon.entries().empty()) {
    throw base::InputError(dictionary.string() + " lists no word");
  }
  read_file(overrides, &LexiconEntry::override_tags);
  lexicon.IndexStems();
  return lexicon;
}

}  // namespace wsdist::pos
