#include "data/mr/span_markup.h"

#include <algorithm>

namespace wsdist::data {
namespace {

bool HasLabel(const std::vector<MrNode>& nodes, std::string_view label) {
  return std::ranges::any_of(nodes, [&](const MrNode& node) {
    return node.label == label || HasLabel(node.children, label);
  });
}

}  // namespace

std::vector<MarkupToken> TokenizeSpanMarkup(std::string_view text) {
  std::vector<MarkupToken> tokens;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find(' ', begin), text.size());
    const std::string_view word = text.substr(begin, end - begin);
    if (word == "]") {
      tokens.push_back({MarkupToken::Kind::kClose, {}});
    } else if (word.size() > 1 && word.front() == '[' && !word.contains(']')) {
      tokens.push_back({MarkupToken::Kind::kOpen, word.substr(1)});
    } else if (!tokens.empty() && tokens.back().kind == MarkupToken::Kind::kWords) {
      tokens.back().text = {tokens.back().text.begin(), word.end()};
    } else {
      tokens.push_back({MarkupToken::Kind::kWords, word});
    }
  }
  return tokens;
}

bool HasSpanAnnotations(const Mr& mr, std::string_view text) {
  return text.contains('[') &&
         std::ranges::any_of(TokenizeSpanMarkup(text), [&](const MarkupToken& token) {
           return token.kind == MarkupToken::Kind::kOpen && HasLabel(mr.roots, token.text);
         });
}

std::string RemoveSpanAnnotations(std::string_view text) {
  std::string words;
  for (const MarkupToken& token : TokenizeSpanMarkup(text)) {
    if (token.kind == MarkupToken::Kind::kWords) (words += words.empty() ? "" : " ") += token.text;
  }
  return words;
}

bool IsIntentOnly(const Mr& mr) {
  return mr.roots.size() == 1 && mr.roots.front().label == "intent" && AreLeaves(mr.roots);
}

}  // namespace wsdist::data
