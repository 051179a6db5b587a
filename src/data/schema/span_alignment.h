#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/mr/span_markup.h"
#include "data/schema/schema.h"

namespace wsdist::data {

// By token: the node whose span it opens, or -1. Among siblings with one label, a span takes the
// one that fits its labels and words best. The text need not fit the MR.
std::vector<int32_t> AlignSpans(const Schema& schema, std::span<const ResolvedNode> nodes,
                                std::span<const MarkupToken> tokens);

}  // namespace wsdist::data
