#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "data/io/line_reader.h"

namespace wsdist::pos {

// Splits at each `separator`, keeping empty fields.
inline void SplitAt(std::string_view text, char separator, std::vector<std::string_view>& fields) {
  fields.clear();
  size_t start = 0;
  for (size_t offset = 0; offset < text.size(); ++offset) {
    if (text[offset] != separator) continue;
    fields.push_back(text.substr(start, offset - start));
    start = offset + 1;
  }
  fields.push_back(text.substr(start));
}

// Splits at runs of ASCII spaces and tabs, which is how other aligners count tokens.
inline void SplitAtSpaces(std::string_view text, std::vector<std::string_view>& fields) {
  fields.clear();
  size_t start = 0;
  for (size_t offset = 0; offset <= text.size(); ++offset) {
    if (offset < text.size() && text[offset] != ' ' && text[offset] != '\t') continue;
    if (offset > start) fields.push_back(text.substr(start, offset - start));
    start = offset + 1;
  }
}

inline std::string JoinWords(std::span<const std::string_view> words) {
  std::string text;
  for (const std::string_view word : words) text.append(text.empty() ? "" : " ").append(word);
  return text;
}

// Throws InputError with the file and number of the last line read.
[[noreturn]] inline void ThrowParseError(const data::LineReader& lines, std::string_view message) {
  throw base::InputError(data::FormatLineError(lines.name(), lines.line_number(), message));
}

}  // namespace wsdist::pos
