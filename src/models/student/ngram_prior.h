#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <set>
#include <span>

#include "models/student/student_vocabulary.h"

namespace wsdist::models {

// Returns the length of the longest n-gram that ends in `token_id` and already occurs in `prefix`.
int64_t FindRepeatedNgramLength(std::span<const int32_t> prefix, int32_t token_id);

// Scores n-grams by their frequency in the labeled texts. A decoder trained mostly on annotations
// imitates GPT-2's style, so beam search adds a bonus for the labeled texts' n-grams.
class NgramPrior {
 public:
  NgramPrior(const StudentVocabulary& vocabulary, std::span<const data::AlignedExample> labeled);
  explicit NgramPrior(const store::ArtifactReader& file);
  void Write(store::ArtifactWriter& file) const;

  // Returns the bonus for `token_id` after `prefix`, which is negative for rare n-grams.
  float ComputeTokenBonus(std::span<const int32_t> prefix, int32_t token_id) const;

 private:
  static constexpr int64_t kMaxOrder = 4;
  // Output token IDs in reverse order, padded with -1.
  using Ngram = std::array<int32_t, kMaxOrder>;
  static constexpr Ngram kEmptyNgram{-1, -1, -1, -1};

  static std::set<Ngram> ExtractNgrams(std::span<const int32_t> text);
  // Returns the mean score of the n-grams that end in `token_id`. Repeated n-grams score 0.
  float ComputeNgramScore(std::span<const int32_t> prefix, int32_t token_id) const;

  float baseline_score_ = 0;  // Mean of ComputeNgramScore over the labeled texts.
  // The probability that at least one of an MR's references contains the n-gram.
  boost::unordered_flat_map<Ngram, float> ngram_scores_;
};

}  // namespace wsdist::models
