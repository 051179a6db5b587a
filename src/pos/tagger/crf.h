#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "pos/io/corpus.h"
#include "pos/tagger/lexicon.h"
#include "pos/tagger/weights.h"

// The partially observed CRF of Täckström et al. (2013). It has HBAL's word features, and the
// previous tag as its only history feature.
namespace wsdist::pos {

// [previous tag, or kTagCount at the start]: a score for each next tag.
using Transitions = std::array<TagScores, kTagCount + 1>;
Transitions GetTransitions(const Weights& weights);

// Maximizes the total probability of the paths that the labels allow.
Weights TrainCrf(const Corpus& corpus, const Lexicon& lexicon, uint64_t seed);

// Returns the gradient of that log probability for `transitions`, and overwrites `scores` with
// their gradient.
Transitions ComputeCrfGradient(const Transitions& transitions, std::span<const TagSet> labels,
                               std::span<TagScores> scores);

// Returns the highest-scoring path that `allowed` permits.
std::vector<Tag> DecodeViterbi(const Transitions& transitions, std::span<const TagScores> scores,
                               std::span<const TagSet> allowed);

}  // namespace wsdist::pos
