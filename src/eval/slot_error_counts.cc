#include "eval/slot_error_counts.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace wsdist::eval {

void SlotErrorCounts::AddErrors(int64_t missing_count, int64_t extra) {
  const int64_t replaced = std::min(missing_count, extra);
  wrong += replaced;
  missing += missing_count - replaced;
  added += extra - replaced;
}

SlotErrorCounts& SlotErrorCounts::operator+=(const SlotErrorCounts& other) {
  expected_count += other.expected_count;
  missing += other.missing;
  wrong += other.wrong;
  added += other.added;
  return *this;
}

SlotValueDifference::SlotValueDifference(const data::Mr& expected, const data::Mr& actual) {
  std::vector<data::SlotValuePair> expected_pairs = data::GetSlotValuePairs(expected);
  std::vector<data::SlotValuePair> actual_pairs = data::GetSlotValuePairs(actual);
  std::ranges::sort(expected_pairs);
  std::ranges::sort(actual_pairs);
  std::ranges::set_difference(expected_pairs, actual_pairs, std::back_inserter(missing));
  std::ranges::set_difference(actual_pairs, expected_pairs, std::back_inserter(extra));
}

void AccumulateSlotErrors(const data::Mr& expected, const data::Mr& actual,
                          SlotErrorCountMap& counts_by_slot) {
  for (const data::SlotValuePair& pair : data::GetSlotValuePairs(expected))
    ++counts_by_slot[pair.slot].expected_count;
  const SlotValueDifference difference(expected, actual);
  std::map<std::string, std::pair<int64_t, int64_t>> by_slot;
  for (const data::SlotValuePair& pair : difference.missing) ++by_slot[pair.slot].first;
  for (const data::SlotValuePair& pair : difference.extra) ++by_slot[pair.slot].second;
  for (const auto& [slot, counts] : by_slot)
    counts_by_slot[slot].AddErrors(counts.first, counts.second);
}

}  // namespace wsdist::eval
