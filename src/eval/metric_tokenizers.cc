#include "eval/metric_tokenizers.h"

#include <array>
#include <utility>

#include "data/text/unicode.h"

namespace wsdist::eval {
namespace {

bool IsAsciiDigit(char byte) { return byte >= '0' && byte <= '9'; }
bool IsPeriodOrComma(char byte) { return byte == '.' || byte == ','; }

constexpr std::array<bool, 256> kIsSingleByteToken = [] {
  std::array<bool, 256> table{};
  for (const char byte : std::string_view("!\"#$%&()*+/:;<=>?@[\\]^_`{|}~")) table[byte] = true;
  return table;
}();

void ReplaceAll(std::string& text, std::string_view from, std::string_view to) {
  if (!text.contains(from)) return;
  std::string replaced;
  size_t offset = 0;
  for (size_t found = 0; (found = text.find(from, offset)) != std::string::npos;) {
    replaced.append(text, offset, found - offset) += to;
    offset = found + from.size();
  }
  text = replaced.append(text, offset);
}

// Puts spaces around one byte of each matching pair. As in mteval's substitutions, pairs don't
// overlap, which decides how runs such as "a.,5" are cut.
template <typename Matches>
std::string SpacePairs(const std::string& text, size_t spaced, Matches matches) {
  std::string result;
  size_t copied = 0;
  for (size_t offset = 0; offset + 1 < text.size(); ++offset) {
    if (!matches(text[offset], text[offset + 1])) continue;
    result.append(text, copied, offset + spaced - copied) += {' ', text[offset + spaced], ' '};
    copied = offset + spaced + 1;
    ++offset;
  }
  return result += std::string_view(text).substr(copied);
}

// Finds the tokens of lower-case text. Each rule gives the end of its match, or `offset` for none.
class TreebankScanner {
 public:
  explicit TreebankScanner(std::string_view text) : text_(text) {}

  size_t FindTokenEnd(size_t offset) const {
    const size_t letters = FindRunEnd(offset, data::IsLetter);
    if (letters > offset && text_.substr(letters).starts_with(".,")) return letters + 1;
    if (text_[offset] == '-') return FindJoinedRunsEnd(offset, "-", data::IsDigit, 1);
    if (const size_t digits = FindRunEnd(offset, data::IsDigit); digits > offset) {
      if (const size_t end = FindJoinedRunsEnd(digits, ".,:", data::IsDigit); end > digits)
        return end;
    }
    if (const size_t run = FindRunEnd(letters, IsWordCharacter); run > offset) {
      return FindJoinedRunsEnd(FindJoinedRunsEnd(run, "-/", IsWordCharacter), "'", IsWordCharacter,
                               1);
    }
    const data::Utf8Character next = data::DecodeFirstCharacter(text_.substr(offset));
    const bool is_kept = std::u32string_view(U"£$&%()").contains(next.code_point);
    return is_kept ? offset + next.byte_count : offset;
  }

 private:
  using CharacterClass = bool (*)(char32_t);

  static bool IsWordCharacter(char32_t code) {
    return data::IsLetter(code) || data::IsDigit(code) || code == '_' || data::IsMark(code);
  }

  size_t FindRunEnd(size_t offset, CharacterClass is_member) const {
    while (offset < text_.size()) {
      const data::Utf8Character next = data::DecodeFirstCharacter(text_.substr(offset));
      if (!is_member(next.code_point)) break;
      offset += next.byte_count;
    }
    return offset;
  }

  // Up to `max_count` further runs, each after one of the joiners.
  size_t FindJoinedRunsEnd(size_t offset, std::string_view joiners, CharacterClass is_member,
                           size_t max_count = std::string::npos) const {
    for (; max_count > 0 && offset < text_.size() && joiners.contains(text_[offset]); --max_count) {
      const size_t end = FindRunEnd(offset + 1, is_member);
      if (end == offset + 1) break;
      offset = end;
    }
    return offset;
  }

  std::string_view text_;
};

size_t GetCliticSize(std::string_view token) {
  if (token == "cannot") return 3;
  if (!token.contains('\'')) return 0;
  for (const std::string_view clitic : {"n't", "'s", "'re", "'ve", "'ll", "'d", "'m"}) {
    if (token.ends_with(clitic)) return clitic.size();
  }
  return 0;
}

}  // namespace

std::string TokenizeMteval(std::string_view text) {
  std::string plain = data::CollapseWhitespace(text);
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kMarkup = {
      {{"<skipped>", ""}, {"&quot;", "\""}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}}};
  for (const auto& [from, to] : kMarkup) ReplaceAll(plain, from, to);
  std::string spaced = " ";
  for (const char byte : plain) {
    if (kIsSingleByteToken[static_cast<unsigned char>(byte)]) {
      spaced += {' ', byte, ' '};
    } else {
      spaced += byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
    }
  }
  spaced += ' ';
  spaced =
      SpacePairs(spaced, 1, [](char a, char b) { return IsPeriodOrComma(b) && !IsAsciiDigit(a); });
  spaced =
      SpacePairs(spaced, 0, [](char a, char b) { return IsPeriodOrComma(a) && !IsAsciiDigit(b); });
  return SpacePairs(spaced, 1, [](char a, char b) { return b == '-' && IsAsciiDigit(a); });
}

std::string TokenizeTreebank(std::string_view text) {
  std::string lower = data::ToLowercase(text);
  ReplaceAll(lower, "’", "'");
  const TreebankScanner scanner(lower);
  std::string tokens;
  for (size_t offset = 0; offset < lower.size();) {
    const std::string_view rest = std::string_view(lower).substr(offset);
    const std::string_view token = rest.substr(0, scanner.FindTokenEnd(offset) - offset);
    offset += token.empty() ? data::DecodeFirstCharacter(rest).byte_count : token.size();
    if (token.empty()) continue;
    const size_t stem = token.size() - GetCliticSize(token);
    (tokens += token.substr(0, stem)) += ' ';
    if (stem < token.size()) (tokens += token.substr(stem)) += ' ';
  }
  return tokens;
}

}  // namespace wsdist::eval
