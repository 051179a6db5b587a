#include "data/schema/span_alignment.h"

#include <algorithm>
#include <string>

#include "data/text/word_tokenizer.h"

namespace wsdist::data {
namespace {

// Spans and nodes are numbered from 1. Number 0 is the whole text, or the whole MR.
class SpanAligner {
 public:
  SpanAligner(const Schema& schema, std::span<const ResolvedNode> nodes,
              std::span<const MarkupToken> tokens)
      : nodes_(nodes), spans_(tokens.size() + 1), children_(nodes.size() + 1) {
    const std::vector<int32_t> parents = ComputeParentIndices(nodes);
    for (int32_t i = 0; i < std::ssize(nodes); ++i) {
      if (schema[nodes[i].slot].span_policy != SpanPolicy::kNever) {
        children_[parents[i] + 1].push_back(i + 1);
      }
    }
    std::vector<int32_t> open_spans{0};
    for (int32_t i = 0; i < std::ssize(tokens); ++i) {
      if (tokens[i].kind == MarkupToken::Kind::kWords) {
        spans_[open_spans.back()].words += NormalizeForMatching(tokens[i].text);
      } else if (tokens[i].kind == MarkupToken::Kind::kOpen) {
        spans_[open_spans.back()].children.push_back(i + 1);
        spans_[i + 1].slot = schema.FindSlot(std::string(tokens[i].text));
        open_spans.push_back(i + 1);
      } else if (open_spans.size() > 1) {
        open_spans.pop_back();
      }
    }
  }

  // Returns how well `span` matches `node`. Writes their descendants to `matches`, unless it is
  // null.
  int32_t MatchSpan(int32_t span, int32_t node, std::vector<int32_t>* matches) const {
    constexpr int32_t kUnmatchedSpanPenalty = 16;
    constexpr int32_t kValueMatchBonus = 8;
    std::vector<int32_t> unmatched = children_[node];
    int32_t score = 0;
    if (node > 0 && !nodes_[node - 1].text.empty() &&
        spans_[span].words.contains(NormalizeForMatching(nodes_[node - 1].text))) {
      score += kValueMatchBonus;
    }
    for (const int32_t child : spans_[span].children) {
      auto best = unmatched.end();
      int32_t best_score = -kUnmatchedSpanPenalty;
      for (auto next = unmatched.begin(); next != unmatched.end(); ++next) {
        if (nodes_[*next - 1].slot != spans_[child].slot) continue;
        const int32_t next_score = MatchSpan(child, *next, nullptr);
        if (best == unmatched.end() || next_score > best_score) {
          best = next;
          best_score = next_score;
        }
      }
      score += best_score;
      if (best == unmatched.end()) continue;
      if (matches != nullptr) {
        (*matches)[child - 1] = *best - 1;
        MatchSpan(child, *best, matches);
      }
      unmatched.erase(best);
    }
    // An omitted node has a small penalty, since it may be realized elsewhere.
    return score - static_cast<int32_t>(unmatched.size());
  }

 private:
  struct Span {
    int32_t slot = -1;
    std::string words;  // Normalized, without those of its children.
    std::vector<int32_t> children;
  };
  std::span<const ResolvedNode> nodes_;
  std::vector<Span> spans_;
  std::vector<std::vector<int32_t>> children_;
};

}  // namespace

std::vector<int32_t> AlignSpans(const Schema& schema, std::span<const ResolvedNode> nodes,
                                std::span<const MarkupToken> tokens) {
  std::vector<int32_t> matches(tokens.size(), -1);
  SpanAligner(schema, nodes, tokens).MatchSpan(0, 0, &matches);
  return matches;
}

}  // namespace wsdist::data
