#include "eval/tree_accuracy.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <utility>

#include "data/mr/mr_nodes.h"
#include "data/mr/span_markup.h"
#include "eval/scores.h"

namespace wsdist::eval {
namespace {

using Labels = std::set<std::string, std::less<>>;

// The labels whose nodes the references often give no span, so that outputs need not either.
Labels FindOptionalLabels(const TestSet& test) {
  constexpr int64_t kMinMrsPerOmission = 20;
  std::map<std::string, std::pair<int64_t, int64_t>> counts;  // In MRs, and there but unmarked.
  for (size_t position = 0; position < test.mrs.size(); ++position) {
    Labels labels;
    data::ForEachNode(test.mrs[position].roots,
                      [&](const data::MrNode& node) { labels.insert(node.label); });
    for (const std::string& text : test.references[position]) {
      Labels unmarked = labels;
      for (const data::MarkupToken& token : data::TokenizeSpanMarkup(text)) {
        if (token.kind == data::MarkupToken::Kind::kOpen) unmarked.erase(std::string(token.text));
      }
      for (const std::string& label : labels) ++counts[label].first;
      for (const std::string& label : unmarked) ++counts[label].second;
    }
  }
  Labels optional;
  for (const auto& [label, count] : counts) {
    if (count.second * kMinMrsPerOmission > count.first) optional.insert(label);
  }
  return optional;
}

// The spans as a forest without values. Empty if the brackets don't balance.
std::optional<std::vector<data::MrNode>> ParseSpans(std::string_view text) {
  std::vector<data::MrNode> open(1);
  for (const data::MarkupToken& token : data::TokenizeSpanMarkup(text)) {
    if (token.kind == data::MarkupToken::Kind::kOpen) {
      if (open.size() > data::kMaxMrDepth) return std::nullopt;
      open.emplace_back(std::string(token.text));
    } else if (token.kind == data::MarkupToken::Kind::kClose) {
      if (open.size() == 1) return std::nullopt;
      open[open.size() - 2].children.push_back(std::move(open.back()));
      open.pop_back();
    }
  }
  if (open.size() > 1) return std::nullopt;
  return std::move(open.front().children);
}

// Replaces each node that has one of `labels` with its children.
std::vector<data::MrNode> RemoveLabels(const Labels& labels,
                                       const std::vector<data::MrNode>& nodes) {
  std::vector<data::MrNode> kept;
  for (const data::MrNode& node : nodes) {
    std::vector<data::MrNode> children = RemoveLabels(labels, node.children);
    if (labels.contains(node.label)) {
      kept.insert(kept.end(), children.begin(), children.end());
    } else {
      kept.push_back({node.label, node.value, std::move(children)});
    }
  }
  return kept;
}

// Searches for a map from spans to distinct nodes that omits only repeated subtrees.
class TreeMatcher {
 public:
  TreeMatcher(const std::vector<data::MrNode>& nodes, const std::vector<data::MrNode>& spans) {
    Flatten(nodes, -1, nodes_);
    Flatten(spans, -1, spans_);
    std::map<std::string, int32_t> subtree_ids;
    for (Item& item : nodes_) {
      item.subtree_id =
          subtree_ids.try_emplace(data::MakeStructureKey(*item.node), subtree_ids.size())
              .first->second;
    }
    realized_counts_.resize(subtree_ids.size());
  }

  bool FindMatch() { return spans_.size() <= nodes_.size() && MatchSpan(0); }

 private:
  struct Item {
    const data::MrNode* node;
    int32_t parent;
    int32_t subtree_id = 0;      // Of a node: the same for identical subtrees.
    int32_t matched_index = -1;  // The span's node, or the node's span.
  };

  static void Flatten(const std::vector<data::MrNode>& nodes, int32_t parent,
                      std::vector<Item>& items) {
    for (const data::MrNode& node : nodes) {
      items.push_back({&node, parent});
      Flatten(node.children, static_cast<int32_t>(items.size()) - 1, items);
    }
  }

  bool MatchSpan(int32_t index) {
    if (index == std::ssize(spans_)) return AreAllNodesRealized();
    Item& span = spans_[index];
    const int32_t parent = span.parent < 0 ? -1 : spans_[span.parent].matched_index;
    std::vector<int32_t> tried;  // Identical siblings would fail alike.
    for (int32_t position = parent + 1; position < std::ssize(nodes_) && remaining_steps_ > 0;
         ++position) {
      Item& node = nodes_[position];
      if (node.parent != parent || node.matched_index >= 0 ||
          node.node->label != span.node->label ||
          node.node->children.size() < span.node->children.size() ||
          std::ranges::contains(tried, node.subtree_id)) {
        continue;
      }
      --remaining_steps_;
      tried.push_back(node.subtree_id);
      span.matched_index = position;
      node.matched_index = index;
      ++realized_counts_[node.subtree_id];
      if (MatchSpan(index + 1)) return true;
      --realized_counts_[node.subtree_id];
      node.matched_index = -1;
    }
    return false;
  }

  bool AreAllNodesRealized() const {
    return std::ranges::all_of(nodes_, [&](const Item& node) {
      return realized_counts_[node.subtree_id] > 0 ||
             (node.parent >= 0 && nodes_[node.parent].matched_index < 0);
    });
  }

  std::vector<Item> nodes_;
  std::vector<Item> spans_;
  std::vector<int32_t> realized_counts_;  // By subtree ID: how many such nodes have a span.
  int64_t remaining_steps_ = 100'000;  // Many siblings with one label have too many orders to try.
};

}  // namespace

double ComputeTreeAccuracy(const TestSet& test, const std::vector<std::string>& outputs) {
  if (outputs.empty() || outputs.size() != test.mrs.size()) {
    throw std::invalid_argument("each MR needs one output");
  }
  const Labels optional = FindOptionalLabels(test);
  double correct_count = 0;
  for (size_t position = 0; position < outputs.size(); ++position) {
    const std::optional<std::vector<data::MrNode>> spans = ParseSpans(outputs[position]);
    if (spans && TreeMatcher(RemoveLabels(optional, test.mrs[position].roots),
                             RemoveLabels(optional, *spans))
                     .FindMatch()) {
      ++correct_count;
    }
  }
  return 100 * correct_count / static_cast<double>(outputs.size());
}

double ComputeEmptySpanRate(const std::vector<std::string>& texts) {
  double spans = 0;
  double empty = 0;
  for (const std::string& text : texts) {
    int64_t open_empty_count = 0;  // Spans that are open, and were opened since the last word.
    for (const data::MarkupToken& token : data::TokenizeSpanMarkup(text)) {
      if (token.kind == data::MarkupToken::Kind::kOpen) {
        ++spans;
        ++open_empty_count;
      } else if (token.kind == data::MarkupToken::Kind::kWords) {
        open_empty_count = 0;
      } else if (open_empty_count > 0) {
        --open_empty_count;
        ++empty;
      }
    }
  }
  return spans == 0 ? 0 : 100 * empty / spans;
}

}  // namespace wsdist::eval
