#include <utility>

#include "data/io/utterance.h"
#include "data/mr/span_markup.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

bool HasPrefix(std::string_view label, std::string_view lowercase_prefix) {
  return ToLowercase(label.substr(0, lowercase_prefix.size())) == lowercase_prefix;
}

// Keeps the words of the slots that have no children. Returns whether any others were removed.
bool RemoveNonSlotWords(std::vector<MrNode>& nodes) {
  bool has_removed_words = false;
  for (MrNode& node : nodes) {
    has_removed_words = RemoveNonSlotWords(node.children) || has_removed_words;
    if (node.value.empty() || (node.children.empty() && !HasPrefix(node.label, "in:"))) continue;
    node.value.clear();
    has_removed_words = true;
  }
  return has_removed_words;
}

}  // namespace

bool IsIntentTree(std::string_view text) {
  text = TrimWhitespace(text);
  return text.starts_with('[') && HasPrefix(text, "[in:");
}

std::optional<Mr> ParseIntentTree(std::string_view tree, std::string_view plain_text) {
  std::vector<MrNode> open_nodes(1);
  const std::vector<MarkupToken> tokens = TokenizeSpanMarkup(tree);
  size_t node_count = 0;
  for (const MarkupToken& token : tokens) {
    if (token.kind == MarkupToken::Kind::kOpen) {
      if (open_nodes.size() > kMaxMrDepth || ++node_count > kMaxMrNodes) return std::nullopt;
      open_nodes.emplace_back(std::string(token.text));
    } else if (open_nodes.size() == 1) {
      return std::nullopt;
    } else if (token.kind == MarkupToken::Kind::kWords) {
      open_nodes.back().value = token.text;
    } else {
      open_nodes[open_nodes.size() - 2].children.push_back(std::move(open_nodes.back()));
      open_nodes.pop_back();
    }
  }
  if (open_nodes.size() > 1) return std::nullopt;  // ParseMr reports the error.
  Mr mr{std::move(open_nodes.front().children), MrSyntax::kTree};
  if (!RemoveNonSlotWords(mr.roots) && RemoveSpanAnnotations(tree) != plain_text)
    return std::nullopt;
  return mr;
}

}  // namespace wsdist::data
