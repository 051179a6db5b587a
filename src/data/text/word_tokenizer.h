#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wsdist::data {

// The student's token: a run of letters, marks and underscores, a number, or one other character.
// In scripts written without spaces, each character is a word.
struct Word {
  std::string text;
  bool after_space = true;  // True for a text's first word.

  bool operator==(const Word&) const = default;
};

std::vector<Word> SplitWords(std::string_view text);
void AppendWords(std::string_view text, bool after_space, std::vector<Word>& words);
// The inverse of SplitWords, up to runs of whitespace.
std::string JoinWords(std::span<const Word> words);

// Removes case and accents.
std::string NormalizeForMatching(std::string_view text);

enum class WordShape { kLower, kCapitalized, kNumber, kOther };
WordShape GetWordShape(std::string_view word);

// Converts the first letter to title case.
std::string Capitalize(std::string_view text);

}  // namespace wsdist::data
