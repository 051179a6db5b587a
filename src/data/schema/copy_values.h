#pragma once

#include <span>
#include <vector>

#include "data/schema/aligned_example.h"

// Values that texts contain verbatim, by which a pair can be checked without a model.
namespace wsdist::data {

// Returns the copy values of the categorical slots.
std::vector<ResolvedNode> GetCategoricalCopyValues(const Schema& schema);

// Returns those of `nodes` that must be copied and match none of `copies`.
std::vector<ResolvedNode> FindMissingValues(const Schema& schema,
                                            std::span<const ResolvedNode> nodes,
                                            std::span<const Mention> copies);

}  // namespace wsdist::data
