#pragma once

#include <span>
#include <string_view>

#include "models/student/dual_model.h"

namespace wsdist::weak {

// An MR or a text, with the other field empty.
struct UnpairedExample {
  std::string_view mr;
  std::string_view text;
  uint64_t seed;
};

// Returns each loss, summed over the items. The student samples two pseudo-pairs per item, learns
// to reconstruct and to autoencode the item, and is rewarded for the better reconstruction
// (REINFORCE). Each sample is the other's baseline, so no item depends on the rest of a batch.
Tensor ComputeDualLearningLosses(const models::DualModel& student,
                                 std::span<const UnpairedExample> items);

}  // namespace wsdist::weak
