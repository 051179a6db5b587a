#include "data/text/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

namespace wsdist::data {
namespace {

utf8proc_category_t GetCategory(char32_t code_point) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(code_point));
}

bool IsContinuationByte(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

bool IsVisibleAscii(char byte) { return static_cast<signed char>(byte) > ' '; }

// A conservative test that a trimmed `text` has no whitespace except single ASCII spaces. Other
// whitespace is a control character, C2 85, C2 A0, or starts with E1, E2 or E3.
bool IsWhitespaceCollapsed(std::string_view text) {
  for (size_t offset = 0; offset + 1 < text.size(); ++offset) {
    if (IsVisibleAscii(text[offset])) continue;
    const auto first = static_cast<unsigned char>(text[offset]);
    const auto second = static_cast<unsigned char>(text[offset + 1]);
    if (first < ' ' || (first == ' ' && second == ' ')) return false;
    if ((first == 0xC2 && second <= 0xA0) || (first >= 0xE1 && first <= 0xE3)) return false;
  }
  return true;
}

unsigned char FindMaxByte(std::string_view text) {
  unsigned char max_byte = 0;
#pragma omp simd reduction(max : max_byte)
  for (const char byte : text) {
    const auto value = static_cast<unsigned char>(byte);
    max_byte = value > max_byte ? value : max_byte;
  }
  return max_byte;
}

// Unicode's canonical ordering: a stable sort of each run of marks by combining class.
void SortCombiningMarks(std::span<utf8proc_int32_t> code_points) {
  const auto get_combining_class = [](utf8proc_int32_t code_point) {
    return utf8proc_get_property(code_point)->combining_class;
  };
  for (auto begin = code_points.begin(); begin != code_points.end();) {
    const auto end = std::ranges::find(begin, code_points.end(), 0, get_combining_class);
    if (end - begin > 1) std::ranges::stable_sort(begin, end, {}, get_combining_class);
    begin = end == code_points.end() ? end : end + 1;
  }
}

// Counts insertions, deletions, substitutions and adjacent transpositions, ignoring ASCII case.
size_t ComputeEditDistance(std::string_view from, std::string_view to) {
  const auto is_equal = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(from[i - 1])) ==
           std::tolower(static_cast<unsigned char>(to[j - 1]));
  };
  std::vector<std::vector<size_t>> cost(from.size() + 1, std::vector<size_t>(to.size() + 1));
  for (size_t i = 0; i <= from.size(); ++i) {
    for (size_t j = 0; j <= to.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (is_equal(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && is_equal(i, j - 1) && is_equal(i - 1, j)) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

Utf8Character DecodeFirstCharacter(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) return {first, 1};
  utf8proc_int32_t code_point = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                      std::ssize(text), &code_point);
  if (bytes < 0) return {U'\uFFFD', 1, false};
  return {static_cast<char32_t>(code_point), static_cast<size_t>(bytes)};
}

void AppendCharacter(char32_t code_point, std::string& text) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto count = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), bytes.data());
  text.append(reinterpret_cast<const char*>(bytes.data()), count);
}

bool IsAscii(std::string_view text) { return FindMaxByte(text) < 0x80; }

bool IsSpace(char32_t code_point) {
  if (code_point < 0xA0)
    return code_point == ' ' || (code_point >= '\t' && code_point <= '\r') || code_point == 0x85;
  const auto category = GetCategory(code_point);
  return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

bool IsLetter(char32_t code_point) {
  if (code_point < 0x80) return (code_point | 0x20U) >= 'a' && (code_point | 0x20U) <= 'z';
  const auto category = GetCategory(code_point);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

bool IsMark(char32_t code_point) {
  if (code_point < 0x300) return false;
  const auto category = GetCategory(code_point);
  return category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
}

bool IsDigit(char32_t code_point) {
  return code_point < 0x80 ? code_point >= '0' && code_point <= '9'
                           : GetCategory(code_point) == UTF8PROC_CATEGORY_ND;
}

bool ContainsDigit(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos;
}

std::string_view TrimWhitespace(std::string_view text) {
  if (!text.empty() && IsVisibleAscii(text.front()) && IsVisibleAscii(text.back())) return text;
  while (!text.empty()) {
    const Utf8Character first = DecodeFirstCharacter(text);
    if (!IsSpace(first.code_point)) break;
    text.remove_prefix(first.byte_count);
  }
  while (!text.empty()) {
    size_t start = text.size() - 1;
    while (start > 0 && IsContinuationByte(text[start])) --start;
    const Utf8Character last = DecodeFirstCharacter(text.substr(start));
    if (!IsSpace(last.code_point) || start + last.byte_count != text.size()) break;
    text.remove_suffix(last.byte_count);
  }
  return text;
}

std::string CollapseWhitespace(std::string_view text) {
  text = TrimWhitespace(text);
  if (IsWhitespaceCollapsed(text)) return std::string(text);
  std::string collapsed;
  collapsed.reserve(text.size());
  while (!text.empty()) {
    const Utf8Character next = DecodeFirstCharacter(text);
    if (!IsSpace(next.code_point)) {
      collapsed += text.substr(0, next.byte_count);
    } else if (!collapsed.ends_with(' ')) {
      collapsed += ' ';
    }
    text.remove_prefix(next.byte_count);
  }
  return collapsed;
}

std::string ToLowercase(std::string_view text) {
  std::string lowercase;
  lowercase.reserve(text.size());
  while (!text.empty()) {
    const Utf8Character next = DecodeFirstCharacter(text);
    if (next.code_point < 0x80) {
      lowercase +=
          static_cast<char>(IsLetter(next.code_point) ? next.code_point | 0x20U : next.code_point);
    } else {
      AppendCharacter(utf8proc_tolower(static_cast<utf8proc_int32_t>(next.code_point)), lowercase);
    }
    text.remove_prefix(next.byte_count);
  }
  return lowercase;
}

// utf8proc_map gives the same result, but reorders a run of combining marks in quadratic time.
std::string NormalizeNfc(std::string_view text) {
  // Characters below U+0300, whose bytes are below 0xCC, are already composed.
  if (FindMaxByte(text) < 0xCC) return std::string(text);
  constexpr auto kOptions = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  std::vector<utf8proc_int32_t> code_points;
  code_points.reserve(text.size() + 1);
  for (std::string_view remainder = text; !remainder.empty();) {
    const Utf8Character next = DecodeFirstCharacter(remainder);
    if (!next.valid) return std::string(text);
    std::array<utf8proc_int32_t, 4> parts{};  // The longest canonical decomposition.
    const auto part_count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(next.code_point),
                                                    parts.data(), parts.size(), kOptions, nullptr);
    if (part_count < 0 || part_count > std::ssize(parts)) return std::string(text);
    code_points.insert(code_points.end(), parts.begin(), parts.begin() + part_count);
    remainder.remove_prefix(next.byte_count);
  }
  SortCombiningMarks(code_points);
  code_points.push_back(0);  // utf8proc_reencode writes in place, and appends a NUL.
  const auto size = utf8proc_reencode(code_points.data(), std::ssize(code_points) - 1, kOptions);
  if (size < 0) return std::string(text);
  return std::string(reinterpret_cast<const char*>(code_points.data()), size);
}

std::string QuoteForMessage(std::string_view text) {
  constexpr size_t kMaxBytes = 60;
  std::string excerpt;
  while (!text.empty() && excerpt.size() < kMaxBytes) {
    const Utf8Character next = DecodeFirstCharacter(text);
    AppendCharacter(GetCategory(next.code_point) == UTF8PROC_CATEGORY_CC ? U' ' : next.code_point,
                    excerpt);
    text.remove_prefix(next.byte_count);
  }
  return '"' + excerpt + (text.empty() ? "\"" : "...\"");
}

std::string FindClosestMatch(std::string_view word, std::span<const std::string> candidates) {
  constexpr size_t kMaxBytes = 200;
  if (word.size() > kMaxBytes) return "";
  std::string closest;
  size_t min_distance = kMaxBytes;
  for (const std::string& candidate : candidates) {
    const size_t distance =
        ComputeEditDistance(word, std::string_view(candidate).substr(0, kMaxBytes));
    const bool is_partial_match = std::min(word.size(), candidate.size()) >= 3 &&
                                  (candidate.contains(word) || word.starts_with(candidate));
    if ((is_partial_match || distance <= std::max<size_t>(1, word.size() / 3)) &&
        distance < min_distance) {
      min_distance = distance;
      closest = candidate;
    }
  }
  return closest;
}

}  // namespace wsdist::data
