#include "data/schema/coverage_state.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace wsdist::data {
namespace {

constexpr char kRealized = 1;
constexpr char kSkipped = 2;            // Its parent's span closed without it.
constexpr char kCopied = 4;             // Its span has its value.
constexpr char kDuplicateRealized = 8;  // On a canonical node: it or a duplicate is realized.

}  // namespace

CoverageState::CoverageState(const Schema& schema, std::span<const ResolvedNode> resolved_nodes,
                             std::vector<int32_t> order)
    : flags_(resolved_nodes.size(), 0) {
  const auto count = static_cast<int32_t>(resolved_nodes.size());
  MrStructure structure{std::vector<Node>(count), std::move(order),
                        schema.properties().has_span_annotations};
  if (structure.order.empty()) {
    structure.order.resize(count);
    std::ranges::iota(structure.order, 0);
  }
  const std::vector<int32_t> parents = ComputeParentIndices(resolved_nodes);
  for (int32_t i = 0; i < count; ++i) {
    Node& node = structure.nodes[i];
    node = {resolved_nodes[i].slot,
            parents[i],
            FindSubtreeEnd(resolved_nodes, i),
            i,
            false,
            false,
            schema.CanCopy(resolved_nodes[i]),
            schema.MustCopy(resolved_nodes[i])};
    const SpanPolicy span_policy = schema[node.slot].span_policy;
    const Node* parent = node.parent < 0 ? nullptr : &structure.nodes[node.parent];
    node.is_realizable =
        structure.has_span_annotations
            ? span_policy != SpanPolicy::kNever && (parent == nullptr || parent->is_realizable)
            : node.can_copy;
    node.required = structure.has_span_annotations ? span_policy == SpanPolicy::kAlways &&
                                                         (parent == nullptr || parent->required)
                                                   : node.must_copy;
  }
  // From the last node back, so that children come before their parent.
  std::vector<std::vector<int32_t>> children(count + 1);
  std::map<std::tuple<int32_t, std::string_view, std::vector<int32_t>>, int32_t> seen;
  for (int32_t i = count - 1; i >= 0; --i) {
    Node& node = structure.nodes[i];
    if (!node.is_realizable) continue;
    node.canonical_node =
        seen.try_emplace({node.slot, resolved_nodes[i].text, children[i + 1]}, i).first->second;
    if (structure.has_span_annotations) children[node.parent + 1].push_back(node.canonical_node);
  }
  structure_ = std::make_shared<const MrStructure>(std::move(structure));
}

void CoverageState::GetCandidateNodes(std::vector<CandidateNode>& candidates) const {
  candidates.clear();
  if (unmatched_span_depth_ > 0) return;
  for (const int32_t i : structure_->order) {
    const Node& node = structure_->nodes[i];
    if (!node.is_realizable || HasFlag(i, kRealized) ||
        (structure_->has_span_annotations && node.parent != current_node_))
      continue;
    const CandidateNode candidate{i, !HasFlag(node.canonical_node, kDuplicateRealized)};
    const auto same_slot = std::ranges::find(
        candidates, node.slot,
        [&](const CandidateNode& other) { return structure_->nodes[other.node_index].slot; });
    if (same_slot == candidates.end()) {
      candidates.push_back(candidate);
    } else if (candidate.is_unrealized && !same_slot->is_unrealized) {
      *same_slot = candidate;
    }
  }
}

// Each required node that closing or ending would skip needs a realized or pending duplicate.
bool CoverageState::CanCloseSpan() const {
  const std::vector<Node>& nodes = structure_->nodes;
  const auto count = static_cast<int32_t>(nodes.size());
  const bool in_span = structure_->has_span_annotations && current_node_ >= 0;
  if (in_span && nodes[current_node_].must_copy && !HasFlag(current_node_, kCopied)) return false;
  const int32_t begin = in_span ? current_node_ + 1 : 0;
  const int32_t end = in_span ? nodes[current_node_].subtree_end : count;
  for (int32_t i = begin; i < end; ++i) {
    if (!nodes[i].required || HasFlag(i, kSkipped) ||
        HasFlag(nodes[i].canonical_node, kDuplicateRealized))
      continue;
    bool is_pending = false;
    for (int32_t other = 0; in_span && !is_pending && other < count; ++other) {
      is_pending = (other < begin || other >= end) &&
                   nodes[other].canonical_node == nodes[i].canonical_node &&
                   nodes[other].required && !HasFlag(other, kSkipped);
    }
    if (!is_pending) return false;
  }
  return true;
}

void CoverageState::GetAllowedActions(bool forces_completion,
                                      std::vector<DecoderAction>& actions) const {
  thread_local std::vector<CandidateNode> candidates;
  const std::vector<Node>& nodes = structure_->nodes;
  actions.clear();
  if (!is_span_empty_ && CanCloseSpan()) {
    actions.push_back({structure_->has_span_annotations && current_node_ >= 0
                           ? DecoderAction::Kind::kClose
                           : DecoderAction::Kind::kEnd});
  }
  if (structure_->has_span_annotations && current_node_ >= 0 && nodes[current_node_].can_copy &&
      !HasFlag(current_node_, kCopied)) {
    actions.push_back({DecoderAction::Kind::kCopy, nodes[current_node_].slot});
  }
  GetCandidateNodes(candidates);
  for (const CandidateNode& candidate : candidates) {
    actions.push_back(
        {structure_->has_span_annotations ? DecoderAction::Kind::kOpen : DecoderAction::Kind::kCopy,
         nodes[candidate.node_index].slot});
  }
  if (forces_completion && !actions.empty()) return;
  actions.push_back({DecoderAction::Kind::kWord});
  for (int32_t i = 0;
       !forces_completion && !structure_->has_span_annotations && i < std::ssize(nodes); ++i) {
    if (HasFlag(i, kRealized)) actions.push_back({DecoderAction::Kind::kCopy, nodes[i].slot});
  }
}

int32_t CoverageState::GetMaxRemainingActions() const {
  int32_t action_count = 2;
  for (int32_t i = 0; i < std::ssize(flags_); ++i) {
    if (structure_->nodes[i].is_realizable && !HasFlag(i, kRealized | kSkipped))
      action_count += structure_->has_span_annotations ? 3 : 1;
  }
  for (int32_t i = current_node_; structure_->has_span_annotations && i >= 0;
       i = structure_->nodes[i].parent)
    action_count += 2;
  return action_count;
}

int32_t CoverageState::FindNodeForAction(const DecoderAction& action) const {
  if (action.slot < 0) return -1;
  const auto has_slot = [&](int32_t node) {
    return node >= 0 && structure_->nodes[node].slot == action.slot;
  };
  if (structure_->has_span_annotations && action.kind == DecoderAction::Kind::kCopy)
    return has_slot(current_node()) ? current_node() : -1;
  thread_local std::vector<CandidateNode> candidates;
  GetCandidateNodes(candidates);
  const auto next = std::ranges::find_if(candidates, has_slot, &CandidateNode::node_index);
  if (next != candidates.end()) return next->node_index;
  if (structure_->has_span_annotations) return -1;
  // A repeated value.
  const auto realized = std::ranges::find_if(
      structure_->order, [&](int32_t i) { return has_slot(i) && HasFlag(i, kRealized); });
  return realized == structure_->order.end() ? -1 : *realized;
}

int32_t CoverageState::ApplyAction(const DecoderAction& action) {
  const int32_t node_index = FindNodeForAction(action);
  ApplyAction(action, node_index);
  return node_index;
}

void CoverageState::ApplyAction(const DecoderAction& action, int32_t node_index) {
  const std::vector<Node>& nodes = structure_->nodes;
  const auto set_flag = [&](int32_t node, char flag) {
    flags_[node] = static_cast<char>(flags_[node] | flag);
  };
  is_span_empty_ = action.kind == DecoderAction::Kind::kOpen;
  if (action.kind == DecoderAction::Kind::kClose) {
    if (unmatched_span_depth_ > 0) {
      --unmatched_span_depth_;
    } else if (current_node_ >= 0) {
      for (int32_t i = current_node_ + 1; i < nodes[current_node_].subtree_end; ++i)
        set_flag(i, kSkipped);
      current_node_ = nodes[current_node_].parent;
    }
  } else if (node_index >= 0) {
    current_node_ = node_index;
    set_flag(node_index,
             action.kind == DecoderAction::Kind::kCopy ? kRealized | kCopied : kRealized);
    set_flag(nodes[node_index].canonical_node, kDuplicateRealized);
  } else if (action.kind == DecoderAction::Kind::kOpen) {
    ++unmatched_span_depth_;
  }
}

}  // namespace wsdist::data
