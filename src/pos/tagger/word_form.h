#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace wsdist::pos {

// The tagger's representation of a word.
struct NormalizedWord {
  // Lowercase, with 0 for every digit and one form of apostrophe, and without the optional vowel
  // points of Arabic and Hebrew.
  std::string key;
  // One character per run of a character class: A uppercase, a other letters, 0 digits, - hyphens,
  // . other punctuation and $ symbols.
  std::string shape;
  char32_t script = 0;  // The block of 256 code points that holds its first character.

  bool is_capitalized() const { return shape.starts_with('A'); }
  bool has_letter() const { return shape.find_first_of("Aa") != std::string::npos; }
  bool is_punctuation() const { return shape.find_first_not_of(".-") == std::string::npos; }
  bool is_number() const {
    return shape.starts_with('0') && shape.find_first_not_of("0.-") == std::string::npos;
  }
};
NormalizedWord NormalizeWord(std::string_view word);

constexpr bool IsApostrophe(char32_t code_point) {
  return code_point == '\'' || code_point == U'’';
}

// These return the first or last `count` characters, or all if there are fewer.
std::string_view GetPrefix(std::string_view word, size_t count);
std::string_view GetSuffix(std::string_view word, size_t count);
size_t CountCharacters(std::string_view word);

// Stored models hold these hashes, so they are the same on every platform.
uint64_t HashString(std::string_view text);
constexpr uint64_t CombineHashes(uint64_t first, uint64_t second) {
  const uint64_t bits = (first ^ (first >> 29U)) * 0x9E3779B97F4A7C15 + second;
  return (bits ^ (bits >> 32U)) * 0xBF58476D1CE4E5B9;
}

}  // namespace wsdist::pos
