#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "data/schema/aligned_example.h"

namespace wsdist::infer {

// Splits `examples` into consecutive batches whose row count times their longest text or MR is at
// most `max_padded_tokens`. An example that is longer than that gets a batch of its own.
std::vector<std::span<const data::AlignedExample>> SplitByTokenCount(
    std::span<const data::AlignedExample> examples, size_t max_padded_tokens);

}  // namespace wsdist::infer
