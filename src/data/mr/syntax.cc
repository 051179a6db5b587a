#include "data/mr/syntax.h"

#include <algorithm>
#include <format>

#include "base/error.h"
#include "data/mr/scanner.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

// A slot's name may hold parentheses too, as in `length (km)[3]`.
bool LooksLikeActs(std::string_view text) {
  static constexpr ByteSet kOpeners("[(\\");
  if (!text.ends_with(')') && text.contains('[')) return false;
  Scanner scanner(text);
  scanner.ScanLabel(kOpeners);
  return scanner.IsNextByte('(');
}

// Matches `words [label [`, which no other syntax allows.
void RejectWordsBeforeTree(std::string_view text) {
  const size_t opening = text.find('[');
  if (opening == std::string::npos || text[opening - 1] != ' ' || !text.ends_with(" ]")) return;
  const size_t next = text.find_first_of("[]", opening + 1);
  if (text[next] != '[' || text[next - 1] != ' ') return;
  throw base::InputError(std::format("the words {} stand before the tree",
                                     QuoteForMessage(TrimWhitespace(text.substr(0, opening)))));
}

bool IsAct(const MrNode& root) { return root.value.empty() && AreLeaves(root.children); }

}  // namespace

Mr ParseMr(std::string_view text) {
  const std::string_view trimmed = TrimWhitespace(text);
  if (trimmed.starts_with('[')) return ParseTree(text);
  if (trimmed.starts_with('{')) return ConvertJsonToMr(ParseJson(trimmed));
  RejectWordsBeforeTree(trimmed);
  return LooksLikeActs(trimmed) ? ParseActs(text) : ParseSlots(text);
}

std::string FormatMr(const Mr& mr) {
  if (mr.syntax == MrSyntax::kSlots && AreLeaves(mr.roots)) return FormatSlots(mr);
  if (IsActSyntax(mr.syntax) && std::ranges::all_of(mr.roots, IsAct)) return FormatActs(mr);
  return mr.syntax == MrSyntax::kJson ? FormatJson(mr) : FormatTree(mr);
}

bool IsActSyntax(MrSyntax syntax) {
  return syntax == MrSyntax::kSpacedActs || syntax == MrSyntax::kQuotedActs ||
         syntax == MrSyntax::kBracketActs;
}

std::string_view GetSyntaxName(MrSyntax syntax) {
  if (IsActSyntax(syntax)) return "dialogue acts";
  if (syntax == MrSyntax::kTree) return "bracketed trees";
  return syntax == MrSyntax::kJson ? "JSON objects" : "slot lists";
}

}  // namespace wsdist::data
