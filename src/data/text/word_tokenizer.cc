#include "data/text/word_tokenizer.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <utility>

#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

// Inclusive code point ranges of the scripts that put no spaces between words.
constexpr std::array<std::pair<char32_t, char32_t>, 10> kUnspacedScripts = {{
    {0x0E00, 0x0FFF},    // Thai, Lao, Tibetan
    {0x1000, 0x109F},    // Myanmar
    {0x1780, 0x17FF},    // Khmer
    {0x3000, 0x312F},    // Iteration marks, kana, Bopomofo
    {0x31F0, 0x31FF},    // More katakana
    {0x3400, 0x9FFF},    // Han
    {0xA000, 0xA4CF},    // Yi
    {0xF900, 0xFAFF},    // Han
    {0xFF66, 0xFF9F},    // Half-width katakana
    {0x20000, 0x3FFFF},  // Han
}};

bool IsWordLetter(char32_t code_point) {
  if (!IsLetter(code_point)) return code_point == '_';
  return code_point < kUnspacedScripts.front().first ||
         std::ranges::none_of(
             kUnspacedScripts,
             [code_point](const auto& script) {
               return code_point >= script.first && code_point <= script.second;
             });
}

// Marks and zero-width joiners belong to the character before them.
bool IsCombiningCharacter(char32_t code_point) {
  return IsMark(code_point) || code_point == 0x200C || code_point == 0x200D;
}

// A point or comma between digits is part of the number.
bool ContinuesNumber(std::string_view remainder) {
  if (remainder.size() > 1 && (remainder.front() == '.' || remainder.front() == ','))
    remainder.remove_prefix(1);
  return IsDigit(DecodeFirstCharacter(remainder).code_point);
}

size_t GetFirstWordSize(std::string_view text) {
  const Utf8Character first = DecodeFirstCharacter(text);
  const bool is_alphabetic = IsWordLetter(first.code_point);
  const bool is_number = IsDigit(first.code_point);
  size_t size = first.byte_count;
  while (size < text.size()) {
    const std::string_view remainder = text.substr(size);
    const Utf8Character next = DecodeFirstCharacter(remainder);
    const bool continues_word =
        is_alphabetic ? IsWordLetter(next.code_point) : is_number && ContinuesNumber(remainder);
    if (!continues_word && !IsCombiningCharacter(next.code_point)) break;
    size += next.byte_count;
  }
  return size;
}

// Other scripts' marks, such as Indic vowels and kana voicing, distinguish words and are kept.
bool IsAccent(utf8proc_int32_t code_point) { return code_point >= 0x300 && code_point <= 0x36F; }

void AppendNormalizedCharacter(char32_t code_point, std::string& normalized) {
  if (code_point == U'’' || code_point == U'‘') code_point = '\'';  // Typographic apostrophes.
  if (code_point < 0x80) {
    normalized +=
        static_cast<char>(code_point >= 'A' && code_point <= 'Z' ? code_point | 0x20U : code_point);
    return;
  }
  std::array<utf8proc_int32_t, 16> parts{};
  const auto count = utf8proc_decompose_char(
      static_cast<utf8proc_int32_t>(code_point), parts.data(), parts.size(),
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD), nullptr);
  for (const auto part : std::span(parts).first(std::clamp<int64_t>(count, 0, parts.size()))) {
    if (!IsAccent(part)) AppendCharacter(part, normalized);
  }
}

}  // namespace

std::vector<Word> SplitWords(std::string_view text) {
  std::vector<Word> words;
  words.reserve(text.size() / 4);
  AppendWords(text, true, words);
  return words;
}

void AppendWords(std::string_view text, bool after_space, std::vector<Word>& words) {
  while (!text.empty()) {
    const Utf8Character first = DecodeFirstCharacter(text);
    const bool is_space = IsSpace(first.code_point);
    const size_t size = is_space ? first.byte_count : GetFirstWordSize(text);
    if (!is_space) words.push_back({std::string(text.substr(0, size)), after_space});
    after_space = is_space;
    text.remove_prefix(size);
  }
}

std::string JoinWords(std::span<const Word> words) {
  std::string text;
  for (const Word& word : words) {
    if (word.after_space && !text.empty()) text += ' ';
    text += word.text;
  }
  return text;
}

std::string NormalizeForMatching(std::string_view text) {
  std::string normalized;
  normalized.reserve(text.size());
  while (!text.empty()) {
    const Utf8Character next = DecodeFirstCharacter(text);
    AppendNormalizedCharacter(next.code_point, normalized);
    text.remove_prefix(next.byte_count);
  }
  return normalized;
}

WordShape GetWordShape(std::string_view word) {
  if (word.empty()) return WordShape::kOther;
  switch (utf8proc_category(static_cast<utf8proc_int32_t>(DecodeFirstCharacter(word).code_point))) {
    case UTF8PROC_CATEGORY_LL:
      return WordShape::kLower;
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LT:
      return WordShape::kCapitalized;
    case UTF8PROC_CATEGORY_ND:
      return WordShape::kNumber;
    default:
      return WordShape::kOther;
  }
}

std::string Capitalize(std::string_view text) {
  for (size_t offset = 0; offset < text.size();) {
    const Utf8Character next = DecodeFirstCharacter(text.substr(offset));
    if (IsDigit(next.code_point)) break;  // "3 rooms" stays unchanged.
    if (IsLetter(next.code_point)) {
      std::string capitalized(text.substr(0, offset));
      AppendCharacter(utf8proc_totitle(static_cast<utf8proc_int32_t>(next.code_point)),
                      capitalized);
      return capitalized += text.substr(offset + next.byte_count);
    }
    offset += next.byte_count;
  }
  return std::string(text);
}

}  // namespace wsdist::data
