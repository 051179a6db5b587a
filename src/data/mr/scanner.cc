#include "data/mr/scanner.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <utility>

#include "base/error.h"

namespace wsdist::data {
namespace {

constexpr ByteSet kBrackets("[]");

size_t CountTrailingBackslashes(std::string_view text) {
  return text.size() - (text.find_last_not_of('\\') + 1);
}

bool IsEscapable(char byte) {
  return byte == ' ' || std::ispunct(static_cast<unsigned char>(byte)) != 0;
}

}  // namespace

void Scanner::SkipWhitespace() {
  while (!IsAtEnd() && static_cast<signed char>(text_[offset_]) <= ' ') {
    const Utf8Character next = DecodeFirstCharacter(GetRemainingText());
    if (!IsSpace(next.code_point)) break;
    offset_ += next.byte_count;
  }
}

std::string Scanner::ScanLabel(const ByteSet& stops) {
  std::string escaped_part;
  while (true) {
    const std::string_view part =
        GetRemainingText().substr(0, stops.FindFirstIn(GetRemainingText()));
    offset_ += part.size();
    if (!TryConsume('\\'))
      return escaped_part.empty() ? CollapseWhitespace(part)
                                  : CollapseWhitespace(escaped_part += part);
    (escaped_part += part) += !IsAtEnd() && IsEscapable(text_[offset_]) ? text_[offset_++] : '\\';
  }
}

std::string Scanner::ScanUntilBracket() {
  std::string escaped_part;
  while (true) {
    std::string_view part = GetRemainingText().substr(0, kBrackets.FindFirstIn(GetRemainingText()));
    offset_ += part.size();
    const size_t backslash_count = IsAtEnd() ? 0 : CountTrailingBackslashes(part);
    part.remove_suffix((backslash_count + 1) / 2);
    if (backslash_count % 2 == 0) {
      return escaped_part.empty() ? CollapseWhitespace(part)
                                  : CollapseWhitespace(escaped_part += part);
    }
    (escaped_part += part) += text_[offset_++];
  }
}

std::string Scanner::ScanBracketedValue(std::string_view label) {
  const size_t opening = offset_ - 1;
  std::string value = ScanUntilBracket();
  if (!TryConsume(']'))
    ThrowParseErrorAt(opening, std::format("no ] closes the value of {}", QuoteForMessage(label)));
  return value;
}

MrNode& Scanner::AddNode(std::vector<MrNode>& siblings, std::string label) {
  if (++node_count_ > kMaxMrNodes) ThrowParseError(std::format("more than {} slots", kMaxMrNodes));
  return siblings.emplace_back(std::move(label));
}

void Scanner::ThrowParseError(std::string_view message) const {
  ThrowParseErrorAt(offset_, message);
}

void Scanner::ThrowParseErrorAt(size_t offset, std::string_view message) const {
  const auto character_count = std::ranges::count_if(
      text_.substr(0, offset), [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
  throw base::InputError(std::format("{} (column {} of the MR)", message, character_count + 1));
}

void AppendLabel(std::string_view label, const ByteSet& escaped, std::string& text) {
  while (true) {
    const size_t plain_size = escaped.FindFirstIn(label);
    text += label.substr(0, plain_size);
    if (plain_size == label.size()) return;
    (text += '\\') += label[plain_size];
    label.remove_prefix(plain_size + 1);
  }
}

void AppendBracketText(std::string_view value, bool is_before_bracket, std::string& text) {
  while (true) {
    const size_t plain_size = kBrackets.FindFirstIn(value);
    const std::string_view part = value.substr(0, plain_size);
    text += part;
    if (part.ends_with('\\') && (is_before_bracket || plain_size < value.size())) {
      text.append(CountTrailingBackslashes(part), '\\');
    }
    if (plain_size == value.size()) return;
    (text += '\\') += value[plain_size];
    value.remove_prefix(plain_size + 1);
  }
}

}  // namespace wsdist::data
