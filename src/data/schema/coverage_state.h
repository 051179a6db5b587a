#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/schema/schema.h"

namespace wsdist::data {

// One step of a text, as far as its MR is concerned.
struct DecoderAction {
  enum class Kind : uint8_t { kEnd, kWord, kClose, kOpen, kCopy };
  Kind kind = Kind::kWord;
  int32_t slot = -1;  // Whose span opens, or whose value is copied.

  auto operator<=>(const DecoderAction&) const = default;
};

// What a text has realized of its MR so far, and which actions may follow. Cheap to copy.
//
// Without span annotations, it may copy the MR's values, and may not end before those that it must
// copy. With them, each span is a node of the enclosing span's node, and is not empty. A node may
// be omitted only if an identical one is realized.
class CoverageState {
 public:
  // Nodes of one slot are realized in `order`, which is that of `resolved_nodes` unless it is
  // given.
  CoverageState(const Schema& schema, std::span<const ResolvedNode> resolved_nodes,
                std::vector<int32_t> order = {});

  // The node of each slot that the next action would take.
  struct CandidateNode {
    int32_t node_index;
    bool is_unrealized;  // No identical node has been realized.
  };
  void GetCandidateNodes(std::vector<CandidateNode>& candidates) const;
  // The allowed actions. With `forces_completion`, only those that lead to the end.
  void GetAllowedActions(bool forces_completion, std::vector<DecoderAction>& actions) const;
  // Forced completion takes this many actions at most.
  int32_t GetMaxRemainingActions() const;
  // The node of the open span or, without spans, the last one copied. -1 for none.
  int32_t current_node() const { return unmatched_span_depth_ > 0 ? -1 : current_node_; }

  // Applies any action, allowed or not, and returns its node, or -1.
  int32_t ApplyAction(const DecoderAction& action);
  // The same where the node is known.
  void ApplyAction(const DecoderAction& action, int32_t node_index);

 private:
  struct Node {
    int32_t slot;
    int32_t parent;
    int32_t subtree_end;     // Of its subtree.
    int32_t canonical_node;  // The one that stands for all with an identical subtree.
    bool is_realizable;      // An action can realize it.
    bool required;
    bool can_copy;
    bool must_copy;
  };
  struct MrStructure {
    std::vector<Node> nodes;
    std::vector<int32_t> order;
    bool has_span_annotations;
  };
  bool HasFlag(int32_t node, char flag) const { return (flags_[node] & flag) != 0; }
  bool CanCloseSpan() const;
  int32_t FindNodeForAction(const DecoderAction& action) const;

  std::shared_ptr<const MrStructure> structure_;
  std::string flags_;  // By node. A short string needs no allocation.
  int32_t current_node_ = -1;
  int32_t unmatched_span_depth_ = 0;  // Open spans that stand for no node.
  bool is_span_empty_ = true;         // Of the open span, or of the text.
};

}  // namespace wsdist::data
