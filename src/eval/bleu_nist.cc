#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "eval/metrics.h"

namespace wsdist::eval {
namespace {

constexpr int32_t kBleuOrder = 4;
constexpr int32_t kNistOrder = kBleuNistIndexOptions.max_order;

// By order, from 1.
struct Matches {
  std::array<double, kNistOrder + 1> matched{};
  std::array<double, kNistOrder + 1> total{};
};

// Sums `get_weight` over the outputs' n-grams, each counted at most as often as one reference has
// it.
template <typename WeightFunction>
Matches CountClippedMatches(const NgramCorpus& corpus, WeightFunction get_weight) {
  Matches matches;
  std::vector<int32_t> max_counts(
      corpus.ngrams.size());  // Only the output's entries mean anything.
  for (const EvaluationSegment& segment : corpus.segments) {
    for (const auto [ngram, count] : segment.output.ngrams) max_counts[ngram] = 0;
    for (const IndexedSentence& reference : segment.references) {
      for (const auto [ngram, count] : reference.ngrams)
        max_counts[ngram] = std::max(max_counts[ngram], count);
    }
    for (const auto [ngram, count] : segment.output.ngrams) {
      const int32_t order = corpus.ngrams[ngram].order;
      matches.total[order] += count;
      if (max_counts[ngram] > 0)
        matches.matched[order] += std::min(count, max_counts[ngram]) * get_weight(ngram);
    }
  }
  return matches;
}

int64_t FindClosestReferenceLength(const EvaluationSegment& segment) {
  const auto distance = [&](const IndexedSentence& reference) {
    const int64_t length = std::ssize(reference.words);
    return std::pair(std::abs(length - std::ssize(segment.output.words)), length);
  };
  return std::ssize(std::ranges::min_element(segment.references, {}, distance)->words);
}

}  // namespace

double ComputeBleu(const NgramCorpus& corpus) {
  const auto [matched, total] = CountClippedMatches(corpus, [](int32_t /*ngram*/) { return 1.0; });
  if (total[1] == 0) return 0;
  double log_precisions = 0;
  double smoothed = 1;
  for (int32_t order = 1; order <= kBleuOrder && total[order] > 0; ++order) {
    if (matched[order] == 0) smoothed /= 2;
    log_precisions += std::log((matched[order] > 0 ? matched[order] : smoothed) / total[order]);
  }
  double reference_length = 0;
  for (const EvaluationSegment& segment : corpus.segments) {
    reference_length += static_cast<double>(FindClosestReferenceLength(segment));
  }
  return std::exp(std::min(0.0, 1 - reference_length / total[1]) + log_precisions / kBleuOrder);
}

double ComputeNist(const NgramCorpus& corpus) {
  std::vector<double> reference_counts(corpus.ngrams.size());
  double words = 0;
  double references = 0;
  for (const EvaluationSegment& segment : corpus.segments) {
    for (const IndexedSentence& reference : segment.references) {
      for (const auto [ngram, count] : reference.ngrams) reference_counts[ngram] += count;
      words += static_cast<double>(reference.words.size());
      ++references;
    }
  }
  const auto [information, total] = CountClippedMatches(corpus, [&](int32_t ngram) {
    const int32_t prefix = corpus.ngrams[ngram].prefix;
    return std::log2((prefix == NgramCorpus::kNoPrefix ? words : reference_counts[prefix]) /
                     reference_counts[ngram]);
  });
  double score = 0;
  for (int32_t order = 1; order <= kNistOrder && total[order] > 0; ++order) {
    score += information[order] / total[order];
  }
  if (score == 0) return 0;
  const double ratio =
      total[1] * references / (words * static_cast<double>(corpus.segments.size()));
  // Halves the score at two thirds of the references' length.
  return ratio >= 1 ? score : score * std::pow(0.5, std::pow(std::log(ratio) / std::log(1.5), 2));
}

}  // namespace wsdist::eval
