#include "eval/paraphrases.h"

#include <algorithm>
#include <format>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "data/io/dataset_reader.h"
#include "data/text/match_key.h"
#include "data/text/unicode.h"

namespace wsdist::eval {
namespace {

constexpr size_t kMaxPhrasesPerRow = 10'000;
constexpr size_t kMaxPatternBytes = 1000;

void CheckPhraseCount(size_t phrase_count) {
  if (phrase_count > kMaxPhrasesPerRow) {
    throw base::InputError(std::format("the row stands for over {} phrases", kMaxPhrasesPerRow));
  }
}

// Consumes alternatives from `rest`, up to its end or a closing parenthesis.
std::vector<std::string> ExpandAlternatives(std::string_view& rest) {
  std::vector<std::string> expansions;
  std::vector<std::string> prefixes = {""};
  while (!rest.empty() && rest.front() != ')') {
    const char next = rest.front();
    rest.remove_prefix(1);
    if (next == '|') {
      expansions.insert(expansions.end(), prefixes.begin(), prefixes.end());
      prefixes = {""};
    } else if (next == '(') {
      const std::vector<std::string> suffixes = ExpandAlternatives(rest);
      if (rest.empty()) throw base::InputError("no ) closes a (");
      rest.remove_prefix(1);
      CheckPhraseCount(expansions.size() + prefixes.size() * suffixes.size());
      for (const std::string& prefix : std::exchange(prefixes, {})) {
        for (const std::string& end : suffixes) prefixes.push_back(prefix + end);
      }
    } else {
      for (std::string& prefix : prefixes) prefix += next;
    }
  }
  expansions.insert(expansions.end(), prefixes.begin(), prefixes.end());
  return expansions;
}

Paraphrase ParseParaphrase(const data::DatasetRow& row) {
  const auto get_cell = [&](std::string_view name) {
    const auto found = std::ranges::find(row.mr.roots, name, &data::MrNode::label);
    if (found == row.mr.roots.end()) throw base::InputError(std::format("the {} is empty", name));
    return found->value;
  };
  if (row.text.size() > kMaxPatternBytes) {
    throw base::InputError(std::format("the phrase is over {} bytes long", kMaxPatternBytes));
  }
  Paraphrase paraphrase{get_cell("slot"), get_cell("value"), {}};
  std::string_view rest = row.text;
  for (const std::string& text : ExpandAlternatives(rest)) {
    if (paraphrase.phrases.emplace_back(data::MakeMatchKey(text)).empty()) {
      throw base::InputError("one of the phrases has no words");
    }
  }
  if (!rest.empty()) throw base::InputError("a ) closes nothing");
  return paraphrase;
}

}  // namespace

std::vector<Paraphrase> ReadParaphrases(const std::filesystem::path& file) {
  std::vector<Paraphrase> paraphrases;
  const auto add_row = [&](const data::DatasetRow& row) {
    try {
      paraphrases.push_back(ParseParaphrase(row));
    } catch (const base::InputError& error) {
      throw base::InputError(data::FormatLineError(file.string(), row.line, error.what()));
    }
  };
  data::ReadRows(
      file, data::RequiredFields::kPairs, add_row,
      {.text_column = "phrase",
       .slot_columns = "slot,value",
       .slot_types = {{"slot", data::SlotType::kOpen}, {"value", data::SlotType::kOpen}}});
  return paraphrases;
}

}  // namespace wsdist::eval
