#pragma once

#include <span>
#include <vector>

#include "models/student/dual_model.h"

namespace wsdist::infer {

// The NLU head's negative log likelihood of each pair's MR, given its text.
std::vector<float> ComputeNluNll(const models::DualModel& model,
                                 std::span<const models::EncodedPair> pairs);

// Returns the best MR for each text of one batch. The tree decoder's top `beam_size` MRs are
// reranked with the NLG decoder's likelihood of the text.
std::vector<std::vector<data::ResolvedNode>> ParseWithReranking(
    const models::DualModel& model, std::span<const data::AlignedExample> texts, int64_t beam_size);

}  // namespace wsdist::infer
