#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace wsdist::data {

struct Utf8Character {
  char32_t code_point = 0;
  size_t byte_count = 0;
  bool valid = true;
};
// `text` must not be empty. A byte that starts no UTF-8 character gives U+FFFD, with `valid` false.
Utf8Character DecodeFirstCharacter(std::string_view text);
void AppendCharacter(char32_t code_point, std::string& text);

bool IsAscii(std::string_view text);
bool IsSpace(char32_t code_point);
bool IsLetter(char32_t code_point);
bool IsMark(char32_t code_point);
bool IsDigit(char32_t code_point);
bool ContainsDigit(std::string_view text);  // ASCII digits only.

// Removes Unicode whitespace from both ends.
std::string_view TrimWhitespace(std::string_view text);
// Trims `text`, and replaces each run of whitespace with one ASCII space.
std::string CollapseWhitespace(std::string_view text);
std::string ToLowercase(std::string_view text);
// Converts to Unicode normalization form C, in O(n log n) time. Returns invalid UTF-8 unchanged.
std::string NormalizeNfc(std::string_view text);

// Formats `text` for an error message: quoted, on one line, and truncated if it is long.
std::string QuoteForMessage(std::string_view text);
// Returns the candidate that `word` is most likely a misspelling of, or "" if none is close.
std::string FindClosestMatch(std::string_view word, std::span<const std::string> candidates);

}  // namespace wsdist::data
