// The syntax `[label value [child value ] ]`, which holds any forest. `[ ]` is the empty one.

#include <format>

#include "data/mr/scanner.h"
#include "data/mr/syntax.h"

namespace wsdist::data {
namespace {

// A quote or a brace after the bracket starts a JSON array instead.
constexpr ByteSet kEndsLabel("\\[]\"{ \t\n\r");

void ReadNodes(Scanner& scanner, size_t depth, std::vector<MrNode>& nodes) {
  for (scanner.SkipWhitespace(); scanner.IsNextByte('['); scanner.SkipWhitespace()) {
    const size_t opening = scanner.offset();
    if (depth == kMaxMrDepth)
      scanner.ThrowParseError(std::format("more than {} levels", kMaxMrDepth));
    scanner.TryConsume('[');
    scanner.SkipWhitespace();
    MrNode& node = scanner.AddNode(nodes, scanner.ScanLabel(kEndsLabel));
    if (node.label.empty()) scanner.ThrowParseErrorAt(opening, "no label follows [");
    node.value = scanner.ScanUntilBracket();
    ReadNodes(scanner, depth + 1, node.children);
    if (scanner.IsAtEnd())
      scanner.ThrowParseErrorAt(opening,
                                std::format("no ] closes {}", QuoteForMessage(node.label)));
    if (!scanner.TryConsume(']')) {
      scanner.ThrowParseError(
          std::format("expected [ or ] but found {}", QuoteForMessage(scanner.GetRemainingText())));
    }
  }
}

void AppendNodes(const std::vector<MrNode>& nodes, std::string& text) {
  for (const MrNode& node : nodes) {
    text += text.empty() ? "[" : " [";
    AppendLabel(node.label, kEndsLabel, text);
    if (!node.value.empty()) AppendBracketText(node.value, false, text += ' ');
    AppendNodes(node.children, text);
    text += " ]";
  }
}

}  // namespace

Mr ParseTree(std::string_view text) {
  Mr mr{{}, MrSyntax::kTree};
  if (TrimWhitespace(TrimWhitespace(text).substr(1)) == "]") return mr;
  Scanner scanner(text);
  ReadNodes(scanner, 0, mr.roots);
  if (scanner.IsNextByte(']')) scanner.ThrowParseError("this ] closes nothing");
  if (!scanner.IsAtEnd())
    scanner.ThrowParseError(
        std::format("expected [ but found {}", QuoteForMessage(scanner.GetRemainingText())));
  return mr;
}

std::string FormatTree(const Mr& mr) {
  if (mr.roots.empty()) return "[ ]";
  std::string text;
  AppendNodes(mr.roots, text);
  return text;
}

}  // namespace wsdist::data
