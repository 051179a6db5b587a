#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "data/mr/mr.h"
#include "data/text/unicode.h"

// What the parsers and printers of MRs share.
//
// In a label, a backslash makes a following space or ASCII punctuation mark ordinary. In a value
// between brackets, backslashes are ordinary except in a run that ends at a bracket: there each two
// stand for one, and an odd one makes the bracket ordinary.
namespace wsdist::data {

class ByteSet {
 public:
  constexpr explicit ByteSet(std::string_view bytes) {
    for (const char byte : bytes) members_[static_cast<unsigned char>(byte)] = true;
  }
  constexpr bool Contains(char byte) const { return members_[static_cast<unsigned char>(byte)]; }
  // The position of the first member, or the text's size.
  constexpr size_t FindFirstIn(std::string_view text) const {
    size_t offset = 0;
    while (offset < text.size() && !Contains(text[offset])) ++offset;
    return offset;
  }

 private:
  std::array<bool, 256> members_ = {};
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  size_t offset() const { return offset_; }
  void Seek(size_t offset) { offset_ = offset; }
  bool IsAtEnd() const { return offset_ == text_.size(); }
  std::string_view GetRemainingText() const { return text_.substr(offset_); }
  std::string_view GetTextSince(size_t start) const { return text_.substr(start, offset_ - start); }
  bool IsNextByte(char byte) const { return !IsAtEnd() && text_[offset_] == byte; }
  bool TryConsume(char byte) {
    if (!IsNextByte(byte)) return false;
    ++offset_;
    return true;
  }
  void SkipWhitespace();

  // These collapse whitespace, and stop before the delimiter. `stops` must hold the backslash.
  std::string ScanLabel(const ByteSet& stops);
  std::string ScanUntilBracket();
  // From after the opening bracket to after the closing one.
  std::string ScanBracketedValue(std::string_view label);

  // Rejects more than kMaxMrNodes in all.
  MrNode& AddNode(std::vector<MrNode>& siblings, std::string label);

  // Throws InputError with the column.
  [[noreturn]] void ThrowParseError(std::string_view message) const;
  [[noreturn]] void ThrowParseErrorAt(size_t offset, std::string_view message) const;

 private:
  std::string_view text_;
  size_t offset_ = 0;
  size_t node_count_ = 0;
};

void AppendLabel(std::string_view label, const ByteSet& escaped, std::string& text);
// `is_before_bracket` means that the closing bracket follows with no space.
void AppendBracketText(std::string_view value, bool is_before_bracket, std::string& text);

}  // namespace wsdist::data
