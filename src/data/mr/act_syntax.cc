// The three syntaxes of dialogue acts. One parser reads them all, and notes which it saw:
//
//            with slots              with none     the empty MR
//   spaced   a ( s = v ; t = w )     a ( = ? )     ( = ? )
//   quoted   a(s='v w';t=w)          a()           ()
//   bracket  a(s[v], t[w])           a( )          ( )

#include <algorithm>
#include <cctype>
#include <format>
#include <optional>
#include <utility>

#include "data/mr/scanner.h"
#include "data/mr/syntax.h"

namespace wsdist::data {
namespace {

constexpr ByteSet kEndsLabel("\\[](),;=@&\"\t|{");
constexpr ByteSet kEndsSlot(";,)");

class ActParser {
 public:
  explicit ActParser(std::string_view text) : scanner_(text) {}

  Mr Parse() {
    Mr mr;
    do {
      ReadAct(mr.roots);
      scanner_.SkipWhitespace();
    } while (TryConsumeActSeparator());
    if (!scanner_.IsAtEnd())
      scanner_.ThrowParseError(std::format("no @, & or comma before the next act at {}",
                                           QuoteForMessage(scanner_.GetRemainingText())));
    mr.syntax = is_spaced_ ? MrSyntax::kSpacedActs : MrSyntax::kQuotedActs;
    if (has_brackets_) mr.syntax = MrSyntax::kBracketActs;
    return mr;
  }

 private:
  // After an ampersand or a comma, a text such as "Yes (really)" must not be taken for an act.
  bool TryConsumeActSeparator() {
    if (scanner_.TryConsume('@')) return true;
    if (!scanner_.IsNextByte('&') && !scanner_.IsNextByte(',')) return false;
    const std::string_view rest = scanner_.GetRemainingText().substr(1);
    const std::string_view label = rest.substr(0, rest.find('('));
    if (label.size() == rest.size() || TrimWhitespace(label).contains(' ') ||
        (label.ends_with(' ') && !is_spaced_)) {
      return false;
    }
    scanner_.Seek(scanner_.offset() + 1);
    return true;
  }

  void ReadAct(std::vector<MrNode>& acts) {
    scanner_.SkipWhitespace();
    const size_t start = scanner_.offset();
    MrNode& act = scanner_.AddNode(acts, scanner_.ScanLabel(kEndsLabel));
    is_spaced_ = is_spaced_ || scanner_.GetTextSince(start).ends_with(' ');
    const size_t opening = scanner_.offset();
    if (!scanner_.TryConsume('(')) ThrowExpected("act(...)", start);
    if (!is_spaced_ && scanner_.GetRemainingText().starts_with(" )")) has_brackets_ = true;
    for (scanner_.SkipWhitespace(); !scanner_.TryConsume(')'); scanner_.SkipWhitespace()) {
      if (scanner_.IsAtEnd())
        scanner_.ThrowParseErrorAt(opening, "no ) closes " + QuoteForMessage(act.label));
      ReadSlot(act.children);
      scanner_.SkipWhitespace();
      if (!scanner_.TryConsume(';') && !scanner_.TryConsume(',') && !scanner_.IsNextByte(')') &&
          !scanner_.IsAtEnd()) {
        ThrowExpected("; or )", scanner_.offset());
      }
    }
    if (!act.label.empty()) return;
    if (acts.size() > 1 || !act.children.empty() ||
        !TrimWhitespace(scanner_.GetRemainingText()).empty()) {
      ThrowExpected("act(...)", start);
    }
    acts.clear();
  }

  void ReadSlot(std::vector<MrNode>& slots) {
    const size_t start = scanner_.offset();
    std::string label = scanner_.ScanLabel(kEndsLabel);
    std::string value;
    if (scanner_.TryConsume('[')) {
      has_brackets_ = true;
      value = scanner_.ScanBracketedValue(label);
    } else if (scanner_.TryConsume('=')) {
      scanner_.SkipWhitespace();
      std::optional<std::string> quoted = ScanQuotedValue();
      value = quoted ? *std::move(quoted) : ScanUnquotedValue();
    }
    if (label.empty() && value == "?") {
      is_spaced_ = true;
    } else if (label.empty()) {
      ThrowExpected("a slot's name", start);
    } else {
      scanner_.AddNode(slots, std::move(label)).value = std::move(value);
    }
  }

  // The closing quote is the first that the slot's end follows, so 'Jo's' needs no backslash.
  std::optional<std::string> ScanQuotedValue() {
    if (!scanner_.IsNextByte('\'') && !scanner_.IsNextByte('"')) return std::nullopt;
    const std::string_view rest = scanner_.GetRemainingText();
    std::string value;
    for (size_t offset = 1; offset + 1 < rest.size(); ++offset) {
      if (rest[offset] == '\\' && (rest[offset + 1] == '\\' || rest[offset + 1] == rest.front())) {
        ++offset;
      } else if (rest[offset] == rest.front()) {
        const size_t next = rest.find_first_not_of(' ', offset + 1);
        if (next != std::string_view::npos && kEndsSlot.Contains(rest[next])) {
          scanner_.Seek(scanner_.offset() + next);
          return CollapseWhitespace(value);
        }
        // The quote was an apostrophe, as in 't Hoekje, and the next slot has begun.
        if (value.contains('=')) break;
      }
      value += rest[offset];
    }
    return std::nullopt;
  }

  // It may hold parentheses in pairs, and commas that no `slot=` follows.
  std::string ScanUnquotedValue() {
    static constexpr ByteSet kEndsPart(",;=()");
    const std::string_view rest = scanner_.GetRemainingText();
    size_t end = 0;
    for (int depth = 0; end < rest.size() && rest[end] != ';'; ++end) {
      if (rest[end] == '(') ++depth;
      if (rest[end] == ')' && --depth < 0) break;
      if (rest[end] != ',' || depth > 0) continue;
      const std::string_view after = rest.substr(end + 1);
      if (after.substr(kEndsPart.FindFirstIn(after)).starts_with('=')) break;
    }
    scanner_.Seek(scanner_.offset() + end);
    return CollapseWhitespace(rest.substr(0, end));
  }

  [[noreturn]] void ThrowExpected(std::string_view expected, size_t offset) {
    scanner_.Seek(offset);
    scanner_.ThrowParseError(std::format("expected {} but found {}", expected,
                                         QuoteForMessage(scanner_.GetRemainingText())));
  }

  Scanner scanner_;
  bool is_spaced_ = false;
  bool has_brackets_ = false;
};

bool NeedsQuotes(std::string_view value, MrSyntax syntax) {
  if (syntax == MrSyntax::kQuotedActs) {
    return !std::ranges::all_of(
        value, [](unsigned char byte) { return std::isalpha(byte) != 0 || byte == '_'; });
  }
  return value.starts_with('\'') || value.starts_with('"') ||
         value.find_first_of(";=()") != std::string_view::npos;
}

void AppendSlot(const MrNode& slot, MrSyntax syntax, std::string& text) {
  static constexpr ByteSet kEscapedInQuotes("\\'");
  AppendLabel(slot.label, kEndsLabel, text);
  if (syntax == MrSyntax::kBracketActs) {
    AppendBracketText(slot.value, true, text += '[');
    text += ']';
    return;
  }
  if (slot.value.empty()) return;
  text += syntax == MrSyntax::kSpacedActs ? " = " : "=";
  if (NeedsQuotes(slot.value, syntax)) {
    AppendLabel(slot.value, kEscapedInQuotes, text += '\'');
    text += '\'';
  } else {
    text += slot.value;
  }
}

struct Punctuation {
  std::string_view open;
  std::string_view between;
  std::string_view close;
  std::string_view no_slots;
};

Punctuation GetPunctuation(MrSyntax syntax) {
  if (syntax == MrSyntax::kSpacedActs) return {" ( ", " ; ", " )", " ( = ? )"};
  if (syntax == MrSyntax::kQuotedActs) return {"(", ";", ")", "()"};
  return {"(", ", ", ")", "( )"};
}

}  // namespace

Mr ParseActs(std::string_view text) { return ActParser(text).Parse(); }

std::string FormatActs(const Mr& mr) {
  const Punctuation punctuation = GetPunctuation(mr.syntax);
  if (mr.roots.empty()) return std::string(TrimWhitespace(punctuation.no_slots));
  std::string text;
  for (const MrNode& act : mr.roots) {
    if (!text.empty()) text += " @ ";
    AppendLabel(act.label, kEndsLabel, text);
    for (const MrNode& slot : act.children) {
      text += &slot == act.children.data() ? punctuation.open : punctuation.between;
      AppendSlot(slot, mr.syntax, text);
    }
    text += act.children.empty() ? punctuation.no_slots : punctuation.close;
  }
  return text;
}

}  // namespace wsdist::data
