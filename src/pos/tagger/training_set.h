#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/random.h"
#include "pos/io/corpus.h"
#include "pos/tagger/features.h"
#include "pos/tagger/lexicon.h"
#include "pos/tagger/weights.h"

namespace wsdist::pos {

// A corpus with its words' features resolved to rows of weights, once for each distinct word.
class TrainingSet {
 public:
  // One distinct word.
  struct Word {
    ContextHashes context_hashes;
    std::array<int32_t, kFeatureTemplateCount + (kWindowSize - 1) * kContextTemplateCount> rows;
  };
  // A sentence, padded with kWindowRadius boundary words on each side.
  struct Sentence {
    std::vector<const Word*> words;
    std::span<const TagSet> labels;
    float remaining_fraction = 1;  // Of all training steps.

    ContextHashes context_hashes(int position) const {
      return words[position + kWindowRadius]->context_hashes;
    }
    std::array<uint64_t, 3> GetPairFeatures(int position) const {
      return ComputePairFeatures(context_hashes(position - 1), context_hashes(position),
                                 context_hashes(position + 1));
    }
    // Calls `visit` with the weight row of each feature in the window around `position`.
    template <typename Visit>
    void ForEachRow(int position, const Visit& visit) const {
      int row_offset = 0;
#pragma GCC unroll 5
      for (int window_position = 0; window_position < kWindowSize; ++window_position) {
        const int32_t* rows = &words[position + window_position]->rows[row_offset];
        for (int feature_template = 0; feature_template < GetTemplateCount(window_position);
             ++feature_template)
          visit(rows[feature_template]);
        row_offset += GetTemplateCount(window_position);
      }
    }
  };

  // Adds the rows to `weights`.
  TrainingSet(const Corpus& corpus, const Lexicon& lexicon, Weights& weights);

  // Iterates over the sentences that have a label, reshuffled for each epoch, and reports progress.
  void ForEachSampledSentence(uint64_t seed,
                              const std::function<void(const Sentence&)>& on_sentence) const;

 private:
  const Corpus& corpus_;
  // [vocabulary, 2]: each word as it is and as an unknown word; then the boundary word.
  std::vector<Word> words_;
  std::vector<float> word_dropout_probabilities_;  // [vocabulary]
};

}  // namespace wsdist::pos
