#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "pos/io/corpus.h"
#include "pos/projection/projected_observations.h"
#include "pos/tagger/lexicon.h"
#include "pos/tagger/word_form.h"

namespace wsdist::pos {

// The statistics of one target word, from the parallel text and the lexicon.
struct WordType {
  NormalizedWord normalized;
  TagSet dictionary_tags = 0;
  TagSet fixed_tags = 0;        // From the overrides, or for a number or punctuation.
  bool is_proper_name = false;  // Capitalized mostly in non-initial positions.
  float count = 0;
  float link_count = 0;
  std::array<float, kObservationCount> observation_counts{};  // They sum to `link_count`.
};

// The capitalized and lowercase forms of a key are two types, except at the start of a sentence.
struct WordTypes {
  std::vector<WordType> types;
  std::vector<int32_t> type_index_by_token;
};
WordTypes CollectWordTypes(const Corpus& target, std::span<const uint8_t> observations,
                           const Lexicon& lexicon);

}  // namespace wsdist::pos
