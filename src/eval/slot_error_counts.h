#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "data/mr/mr.h"

namespace wsdist::eval {

struct SlotErrorCounts {
  int64_t expected_count = 0;
  int64_t missing = 0;
  int64_t wrong = 0;  // One value is missing, and another value of its slot is present.
  int64_t added = 0;

  // Adds the numbers of one item's missing and extra values.
  void AddErrors(int64_t missing_count, int64_t extra);
  SlotErrorCounts& operator+=(const SlotErrorCounts& other);
  int64_t error_count() const { return missing + wrong + added; }
};
using SlotErrorCountMap = std::map<std::string, SlotErrorCounts>;

// The pairs that only one of two MRs has, sorted.
struct SlotValueDifference {
  SlotValueDifference(const data::Mr& expected, const data::Mr& actual);

  std::vector<data::SlotValuePair> missing;
  std::vector<data::SlotValuePair> extra;
};

void AccumulateSlotErrors(const data::Mr& expected, const data::Mr& actual,
                          SlotErrorCountMap& counts_by_slot);

}  // namespace wsdist::eval
