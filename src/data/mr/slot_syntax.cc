// The syntax `slot[value], slot[value]`.

#include <format>
#include <utility>

#include "data/mr/scanner.h"
#include "data/mr/syntax.h"

namespace wsdist::data {
namespace {

// The last three mark a table's row that was taken for an MR, and would make a wrong slot.
constexpr ByteSet kEndsLabel("\\[],;\"\t|");
constexpr ByteSet kEscaped("\\[],;\"|{");
constexpr ByteSet kEscapedWithParenthesis("\\[],;\"|{(");

// Returns the offset of a `(` that no `)` follows, as in a truncated dialogue act.
size_t FindUnclosedParenthesis(std::string_view label) {
  static constexpr ByteSet kParenthesis("(");
  if (kParenthesis.FindFirstIn(label) == label.size()) return std::string_view::npos;
  const size_t last = label.find_last_of("()");
  return label[last] == '(' ? last : std::string_view::npos;
}

// Also consumes the opening bracket.
std::string ReadLabel(Scanner& scanner) {
  const size_t start = scanner.offset();
  std::string label = scanner.ScanLabel(kEndsLabel);
  const std::string_view raw_label = scanner.GetTextSince(start);
  const size_t open = FindUnclosedParenthesis(raw_label);
  if (open != std::string_view::npos && !raw_label.substr(0, open).ends_with('\\')) {
    scanner.ThrowParseErrorAt(start + open, "no ) ends the MR to close this (");
  }
  if (label.empty() || !scanner.TryConsume('[')) {
    scanner.Seek(start);
    scanner.ThrowParseError(std::format("expected slot[value] but found {}",
                                        QuoteForMessage(scanner.GetRemainingText())));
  }
  return label;
}

}  // namespace

Mr ParseSlots(std::string_view text) {
  Scanner scanner(text);
  Mr mr;
  mr.roots.reserve(8);
  for (scanner.SkipWhitespace(); !scanner.IsAtEnd(); scanner.SkipWhitespace()) {
    MrNode& slot = scanner.AddNode(mr.roots, ReadLabel(scanner));
    slot.value = scanner.ScanBracketedValue(slot.label);
    scanner.SkipWhitespace();
    if (!scanner.TryConsume(',') && !scanner.TryConsume(';') && !scanner.IsAtEnd()) {
      scanner.ThrowParseError(
          std::format("no comma before {}", QuoteForMessage(scanner.GetRemainingText())));
    }
  }
  return mr;
}

std::string FormatSlots(const Mr& mr) {
  size_t size = 0;
  for (const MrNode& slot : mr.roots) size += slot.label.size() + slot.value.size() + 4;
  std::string text;
  text.reserve(size);
  for (const MrNode& slot : mr.roots) {
    if (!text.empty()) text += ", ";
    const bool open = FindUnclosedParenthesis(slot.label) != std::string_view::npos;
    AppendLabel(slot.label, open ? kEscapedWithParenthesis : kEscaped, text);
    text += '[';
    AppendBracketText(slot.value, true, text);
    text += ']';
  }
  return text;
}

}  // namespace wsdist::data
