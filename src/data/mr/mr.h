#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wsdist::data {

struct MrNode {
  std::string label;
  std::string value;
  std::vector<MrNode> children;

  bool operator==(const MrNode&) const = default;
};

// How an MR is written. Model files store these numbers.
enum class MrSyntax : uint8_t {
  kSlots,        // name[Alder Way], dogs[yes]
  kTree,         // [inform [name Alder Way ] ]
  kSpacedActs,   // inform ( name = Alder Way ; dogs = yes ) @ request ( area = ? )
  kQuotedActs,   // inform(name='Alder Way';dogs=yes)
  kBracketActs,  // inform(name[Alder Way], dogs[yes])
  kJson,         // {"name": "Alder Way", "dogs": "yes"}
};

// A meaning representation: a labeled forest. A slot list has depth one.
struct Mr {
  std::vector<MrNode> roots;
  MrSyntax syntax = MrSyntax::kSlots;

  bool operator==(const Mr& other) const { return roots == other.roots; }
};

// One value of an MR. `slot` is the path of labels down to it, joined by '/'.
struct SlotValuePair {
  std::string slot;
  std::string value;

  auto operator<=>(const SlotValuePair&) const = default;
};

// Returns the pairs in the order written.
std::vector<SlotValuePair> GetSlotValuePairs(const Mr& mr);

// A repeated pair counts each time, and matches once.
struct SlotValueCounts {
  size_t expected_count = 0;
  size_t actual_count = 0;
  size_t matched_count = 0;

  double ComputeFScore() const;
};
SlotValueCounts CountSlotValueMatches(const Mr& expected, const Mr& actual);

// The harmonic mean of precision and recall over slot-value pairs, in any order. Two empty MRs
// score 1.
double ComputeSlotFScore(const Mr& expected, const Mr& actual);

// Returns whether none of `nodes` has children.
bool AreLeaves(const std::vector<MrNode>& nodes);

// Returns whether the MRs have the same nodes under the same parents, in any order of siblings.
bool HaveSameStructure(const Mr& left, const Mr& right);
// Returns equal keys for two nodes if and only if they have the same structure.
std::string MakeStructureKey(const MrNode& node);

inline constexpr size_t kMaxMrNodes = 1000;  // Nodes of any kind.
inline constexpr size_t kMaxMrDepth = 32;

// Detects the syntax. Whitespace is collapsed, and a blank text is the empty slot list. Throws
// InputError with the column.
Mr ParseMr(std::string_view text);
// One line, from which ParseMr gives back the same MR and syntax, if values and labels are
// collapsed and no label is empty. A forest that the syntax cannot hold is formatted as a tree.
// Only the empty slot list is blank: other empty MRs are `[ ]`, `()`, `{}` and so on.
std::string FormatMr(const Mr& mr);

}  // namespace wsdist::data
