#include "pos/tagger/word_form.h"

#include <utf8proc.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "data/text/unicode.h"

namespace wsdist::pos {
namespace {

bool IsLeadingByte(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

// Unicode gives these combining classes to the points of Hebrew, Arabic and Syriac.
bool IsVowelPoint(const utf8proc_property_t& property) {
  return property.combining_class >= 10 && property.combining_class <= 36;
}

char GetCharacterClass(char32_t code_point, int category) {
  if (category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LT) return 'A';
  if (category <= UTF8PROC_CATEGORY_ME) return 'a';
  if (category <= UTF8PROC_CATEGORY_NO) return '0';
  if (category == UTF8PROC_CATEGORY_PD) return '-';
  // Unicode classifies '%' as punctuation, and '`', a quotation mark in many treebanks, as a
  // symbol.
  if (code_point == '%') return '$';
  return category <= UTF8PROC_CATEGORY_PO || code_point == '`' ? '.' : '$';
}

}  // namespace

NormalizedWord NormalizeWord(std::string_view word) {
  NormalizedWord normalized;
  if (!word.empty()) normalized.script = data::DecodeFirstCharacter(word).code_point >> 8U;
  while (!word.empty()) {
    const data::Utf8Character next = data::DecodeFirstCharacter(word);
    word.remove_prefix(next.byte_count);
    const auto code_point = static_cast<utf8proc_int32_t>(next.code_point);
    const utf8proc_property_t& property = *utf8proc_get_property(code_point);
    const bool is_ignorable = IsVowelPoint(property) || property.category == UTF8PROC_CATEGORY_CF;
    if (is_ignorable && !normalized.key.empty()) continue;
    const char character_class = GetCharacterClass(next.code_point, property.category);
    if (!normalized.shape.ends_with(character_class)) normalized.shape += character_class;
    if (character_class == '0') {
      normalized.key += '0';
    } else if (IsApostrophe(next.code_point)) {
      normalized.key += '\'';
    } else {
      data::AppendCharacter(character_class == 'A' ? utf8proc_tolower(code_point) : code_point,
                            normalized.key);
    }
  }
  return normalized;
}

std::string_view GetPrefix(std::string_view word, size_t count) {
  size_t end = 0;
  for (; end < word.size(); ++end) {
    if (IsLeadingByte(word[end]) && count-- == 0) break;
  }
  return word.substr(0, end);
}

std::string_view GetSuffix(std::string_view word, size_t count) {
  size_t start = word.size();
  while (start > 0 && count > 0) count -= IsLeadingByte(word[--start]) ? 1 : 0;
  return word.substr(start);
}

size_t CountCharacters(std::string_view word) { return std::ranges::count_if(word, IsLeadingByte); }

uint64_t HashString(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

}  // namespace wsdist::pos
