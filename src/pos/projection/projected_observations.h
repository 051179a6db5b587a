#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "pos/io/corpus.h"
#include "pos/io/parallel_corpus.h"
#include "pos/tagger/weights.h"

// The evidence that an alignment link gives about a target word's tag.
namespace wsdist::pos {

// Values below kTagCount are the source word's tag. These replace it in contexts where the
// translation often has another part of speech.
enum ProjectedObservation : uint8_t {
  kNounModifier = kTagCount,  // "trade" in "trade deal"
  kPossessive,                // "her" in "her dog"
  kFusedArticle,              // "the" in "of the", where "of" is unaligned
  kFusedSubject,              // "we" in "we will", likewise
  kParticiple,                // "broken" in "a broken cup"
  kNoObservation,
};
inline constexpr int kObservationCount = kNoObservation;

// Returns one observation per target token. A source word with several tags, or none, gives
// kNoObservation.
std::vector<uint8_t> ExtractObservations(const Corpus& source, const Alignments& alignments,
                                         const Corpus& target);

// [observation][tag]: P(observation | tag) for an aligned target word.
using EmissionMatrix = std::array<TagScores, kObservationCount>;
// Normalizes `counts`, smoothed toward a language-independent prior.
EmissionMatrix EstimateEmissions(EmissionMatrix counts);

}  // namespace wsdist::pos
