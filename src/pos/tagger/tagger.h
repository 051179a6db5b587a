#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "data/text/string_map.h"
#include "pos/tagger/features.h"
#include "pos/tagger/model.h"

namespace wsdist::pos {

// Returns the word's type constraint: the tags that a model may predict for it.
TagSet GetAllowedTags(const NormalizedWord& normalized, const LexiconEntry& entry);

// Tags sentences on one thread. A bounded cache holds each distinct word's summed weights.
class Tagger {
 public:
  explicit Tagger(const TaggerModel& model);

  // The result is valid until the next call.
  std::span<const Tag> operator()(std::span<const std::string_view> forms);

 private:
  struct CachedWord {
    // Its contribution from each position in the window.
    std::array<TagScores, kWindowSize> scores;
    ContextHashes context_hashes;
    TagSet allowed_tags;
  };
  CachedWord ScoreWord(const FeatureHashes& feature_hashes, TagSet allowed_tags) const;
  int32_t GetCachedWordIndex(std::string_view form);

  const TaggerModel& model_;
  data::StringMap<int32_t> cache_index_by_form_;
  std::vector<CachedWord> cached_words_;  // Index 0 is the sentence boundary.
  std::vector<int32_t> sentence_cache_indices_;
  std::vector<TagScores> scores_;
  std::vector<TagSet> allowed_tags_;
  std::vector<Tag> tags_;
};

// Replaces the labels of `corpus` with the predictions of `model`.
void TagCorpus(const TaggerModel& model, Corpus& corpus);

}  // namespace wsdist::pos
