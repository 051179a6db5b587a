#pragma once

#include "base/random.h"
#include "data/schema/aligned_example.h"
#include "run/stage_configs.h"

namespace wsdist::weak {

using run::SubstitutionProbabilities;

// Returns `example` with copied values replaced or masked, in both its MR and its text.
data::AlignedExample SubstituteValues(const data::AlignedExample& example,
                                      const data::Schema& schema,
                                      const SubstitutionProbabilities& probabilities,
                                      base::Random& random);
// Replaces the values that the text copies. `nodes` correspond one-to-one to the example's nodes.
data::AlignedExample ReplaceValues(const data::AlignedExample& example, const data::Schema& schema,
                                   std::vector<data::ResolvedNode> nodes);

}  // namespace wsdist::weak
