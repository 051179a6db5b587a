#pragma once

#include <vector>

#include "pos/io/corpus.h"
#include "pos/projection/projected_observations.h"
#include "pos/projection/word_types.h"
#include "pos/tagger/lexicon.h"
#include "pos/tagger/weights.h"

namespace wsdist::pos {

struct TagPosteriors {
  std::vector<TagScores> main_tag_probabilities;  // [types]
  EmissionMatrix emissions;
};

// Infers each type's main tag by EM, from four evidence sources with different errors: its
// projected observations, the dictionary, types with similar affixes, and the tags of its
// neighbors.
TagPosteriors EstimateTagPosteriors(const Corpus& target, const WordTypes& words,
                                    const Lexicon& lexicon);

}  // namespace wsdist::pos
