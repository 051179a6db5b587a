#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "data/schema/schema.h"

namespace wsdist::weak {

struct LabelingCandidate {
  std::vector<data::ResolvedNode> mr;
  float weight = 0;  // Of its annotation, from 0 to 1.
};

struct LabelingSelection {
  size_t candidate_index = 0;
  std::string reason;
};

// Up to `count` candidates, most informative first: those with slots and values that few labeled
// MRs have, with a low weight, and unlike any that is labeled or already selected.
std::vector<LabelingSelection> SelectMrsToLabel(
    const data::Schema& schema, std::span<const std::vector<data::ResolvedNode>> labeled,
    std::span<const LabelingCandidate> candidates, size_t count);

}  // namespace wsdist::weak
