#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "pos/tagger/lexicon.h"
#include "pos/tagger/word_form.h"

// Stored models hold these features' hashes. To change one, increment kFeatureVersion.
namespace wsdist::pos {

inline constexpr int kFeatureVersion = 1;
inline constexpr int kWindowRadius = 2;  // Context words on each side.
inline constexpr int kWindowSize = 2 * kWindowRadius + 1;

// The features of one word, independent of its sentence. The first kContextTemplateCount are also
// features of its neighbors.
enum FeatureTemplate : uint8_t {
  kWord,
  kWordClass,
  kDictionaryTags,
  kSuffix2,
  kSuffix3,
  kShape,
  kSuffix1,
  kSuffix4,
  kSuffix5,
  kPrefix2,
  kPrefix3,
  kPrefix4,
  kStem,
  kStemAndEnding,
  kHead,
  kCasedWord,
  kCasedSuffix,
  kKind,
  kFeatureTemplateCount
};
inline constexpr int kContextTemplateCount = 5;
using FeatureHashes = std::array<uint64_t, kFeatureTemplateCount>;

// Uses `entry` instead of the one in `lexicon`, so that training can apply word dropout.
FeatureHashes ExtractFeatures(const NormalizedWord& normalized, const LexiconEntry& entry,
                              const Lexicon& lexicon);
// Returns the features of the positions before and after a sentence.
FeatureHashes ExtractBoundaryFeatures();

// Returns the number of templates that apply at `window_position`. The current word is at
// kWindowRadius.
constexpr int GetTemplateCount(int window_position) {
  return window_position == kWindowRadius ? kFeatureTemplateCount : kContextTemplateCount;
}
constexpr uint64_t AddPositionToHash(uint64_t hash, int window_position) {
  return hash + window_position;
}

// The features that are conjoined with a neighbor's, or with a tag.
struct ContextHashes {
  explicit ContextHashes(const FeatureHashes& feature_hashes)
      : word(feature_hashes[kWord]), shape(feature_hashes[kShape]) {}
  uint64_t word;
  uint64_t shape;
};

inline std::array<uint64_t, 3> ComputePairFeatures(ContextHashes previous, ContextHashes current,
                                                   ContextHashes next) {
  return {CombineHashes(CombineHashes(previous.shape, current.shape), next.shape),
          CombineHashes(previous.word, current.word), CombineHashes(current.word, next.word) + 1};
}

// A tag before the start of the sentence is kTagCount.
constexpr uint64_t ComputePreviousTagFeature(int previous_tag) {
  return CombineHashes(1, previous_tag);
}
inline std::array<uint64_t, 5> ComputeHistoryFeatures(int second_previous_tag, int previous_tag,
                                                      ContextHashes previous,
                                                      ContextHashes current) {
  return {ComputePreviousTagFeature(previous_tag), CombineHashes(2, second_previous_tag),
          CombineHashes(CombineHashes(3, previous_tag), second_previous_tag),
          CombineHashes(previous.word, previous_tag),
          CombineHashes(current.word, previous_tag) + 1};
}

}  // namespace wsdist::pos
