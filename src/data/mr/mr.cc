#include "data/mr/mr.h"

#include <algorithm>
#include <iterator>

namespace wsdist::data {
namespace {

void AppendSlotValuePairs(const std::vector<MrNode>& nodes, const std::string& path,
                          std::vector<SlotValuePair>& pairs) {
  for (const MrNode& node : nodes) {
    if (node.children.empty() || !node.value.empty()) {
      pairs.push_back({path + node.label, node.value});
    }
    if (!node.children.empty()) AppendSlotValuePairs(node.children, path + node.label + '/', pairs);
  }
}

std::string MakeForestKey(const std::vector<MrNode>& nodes) {
  std::vector<std::string> keys(nodes.size());
  std::ranges::transform(nodes, keys.begin(), MakeStructureKey);
  std::ranges::sort(keys);
  std::string joined;
  for (const std::string& key : keys) joined += key;
  return joined;
}

}  // namespace

bool AreLeaves(const std::vector<MrNode>& nodes) {
  return std::ranges::all_of(nodes, [](const MrNode& node) { return node.children.empty(); });
}

bool HaveSameStructure(const Mr& left, const Mr& right) {
  return left == right || MakeForestKey(left.roots) == MakeForestKey(right.roots);
}

// Collapsed labels and values hold no tab or line break.
std::string MakeStructureKey(const MrNode& node) {
  return node.label + '\t' + node.value + '\t' + MakeForestKey(node.children) + '\n';
}

std::vector<SlotValuePair> GetSlotValuePairs(const Mr& mr) {
  std::vector<SlotValuePair> pairs;
  pairs.reserve(mr.roots.size());
  AppendSlotValuePairs(mr.roots, "", pairs);
  return pairs;
}

SlotValueCounts CountSlotValueMatches(const Mr& expected, const Mr& actual) {
  const std::vector<SlotValuePair> expected_pairs = GetSlotValuePairs(expected);
  std::vector<SlotValuePair> unmatched = GetSlotValuePairs(actual);
  SlotValueCounts counts{.expected_count = expected_pairs.size(), .actual_count = unmatched.size()};
  for (const SlotValuePair& pair : expected_pairs) {
    const auto match = std::ranges::find(unmatched, pair);
    if (match == unmatched.end()) continue;
    ++counts.matched_count;
    std::swap(*match, unmatched.back());
    unmatched.pop_back();
  }
  return counts;
}

double SlotValueCounts::ComputeFScore() const {
  if (expected_count + actual_count == 0) return 1;
  return 2.0 * static_cast<double>(matched_count) /
         static_cast<double>(expected_count + actual_count);
}

double ComputeSlotFScore(const Mr& expected, const Mr& actual) {
  return CountSlotValueMatches(expected, actual).ComputeFScore();
}

}  // namespace wsdist::data
