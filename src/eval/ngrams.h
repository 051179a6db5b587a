#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "eval/scores.h"

namespace wsdist::eval {

struct NgramCount {
  int32_t ngram;
  int32_t count;
};

struct IndexedSentence {
  std::pmr::vector<int32_t> words;      // As the IDs of their unigrams.
  std::pmr::vector<NgramCount> ngrams;  // Of every order, each once.
};

struct EvaluationSegment {
  IndexedSentence output;
  std::vector<IndexedSentence> references;
};

// Outputs and references with an ID for every n-gram, so that metrics index arrays and hash
// nothing.
struct NgramCorpus {
  static constexpr int32_t kNoPrefix = -1;
  struct Ngram {
    int32_t prefix;  // The n-gram without its last word.
    int32_t order;
  };

  // Holds the sentences. Growing a thread's heap by a page at a time costs more than the metrics.
  std::unique_ptr<std::pmr::memory_resource> memory =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
  std::vector<Ngram> ngrams;
  std::vector<EvaluationSegment> segments;
};

struct NgramIndexOptions {
  std::string (*tokenize)(std::string_view);
  int32_t max_order;
  // Omits from the references the n-grams past unigrams that no output has.
  bool index_output_ngrams_only;
};
NgramCorpus IndexNgrams(const TestSet& test, const std::vector<std::string>& outputs,
                        const NgramIndexOptions& options);

}  // namespace wsdist::eval
