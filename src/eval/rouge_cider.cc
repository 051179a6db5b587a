#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

#include "eval/metrics.h"

namespace wsdist::eval {
namespace {

constexpr int32_t kCiderOrder = kRougeCiderIndexOptions.max_order;

// The longest common subsequence, with one bit for each word of the output, 64 words at a time.
// `position_masks` is by word, and all zero before and after.
int32_t ComputeLcsLength(std::span<const int32_t> output, std::span<const int32_t> reference,
                         std::vector<uint64_t>& position_masks) {
  constexpr size_t kBits = 64;
  int32_t length = 0;
  std::vector<uint8_t> carries(reference.size());
  for (size_t start = 0; start < output.size(); start += kBits) {
    const auto block = output.subspan(start, std::min(kBits, output.size() - start));
    for (size_t index = 0; index < block.size(); ++index)
      position_masks[block[index]] |= uint64_t{1} << index;
    uint64_t flat = ~uint64_t{0};  // A zero marks a word at which the length grows.
    for (size_t index = 0; index < reference.size(); ++index) {
      const uint64_t matched = flat & position_masks[reference[index]];
      const uint64_t partial = flat + matched;
      const uint64_t sum = partial + carries[index];
      carries[index] = partial < flat || sum < partial ? 1 : 0;
      flat = sum | (flat - matched);
    }
    length += std::popcount(~flat);
    for (const int32_t word : block) position_masks[word] = 0;
  }
  return length;
}

// By n-gram: the log of the fraction of segments with it in a reference, negated.
std::vector<double> ComputeIdfWeights(const NgramCorpus& corpus) {
  std::vector<size_t> segment_counts(corpus.ngrams.size());
  std::vector<const EvaluationSegment*> last_seen_in(corpus.ngrams.size());
  for (const EvaluationSegment& segment : corpus.segments) {
    for (const IndexedSentence& reference : segment.references) {
      for (const auto [ngram, count] : reference.ngrams) {
        if (last_seen_in[ngram] != &segment) ++segment_counts[ngram];
        last_seen_in[ngram] = &segment;
      }
    }
  }
  std::vector<double> logs(corpus.segments.size() + 1);  // A count of 0 is taken as 1.
  for (size_t count = 1; count < logs.size(); ++count) logs[count] = std::log(count);
  std::vector<double> idf_weights(corpus.ngrams.size());
  std::ranges::transform(segment_counts, idf_weights.begin(),
                         [&](size_t count) { return logs.back() - logs[count]; });
  return idf_weights;
}

double CountBigrams(const IndexedSentence& sentence) {
  return std::max(0.0, static_cast<double>(sentence.words.size()) - 1);
}

}  // namespace

double ComputeRougeL(const NgramCorpus& corpus) {
  constexpr double kBetaSquared = 1.2 * 1.2;
  std::vector<uint64_t> position_masks(corpus.ngrams.size());
  double sum = 0;
  for (const auto& [output, references] : corpus.segments) {
    double precision = 0;
    double recall = 0;
    for (const IndexedSentence& reference : references) {
      const double common = ComputeLcsLength(output.words, reference.words, position_masks);
      if (common == 0) continue;
      precision = std::max(precision, common / static_cast<double>(output.words.size()));
      recall = std::max(recall, common / static_cast<double>(reference.words.size()));
    }
    if (recall == 0) continue;
    sum += (1 + kBetaSquared) * precision * recall / (recall + kBetaSquared * precision);
  }
  return sum / static_cast<double>(corpus.segments.size());
}

double ComputeCider(const NgramCorpus& corpus) {
  constexpr double kLengthDeviation = 6;
  using ByOrder = std::array<double, kCiderOrder + 1>;
  const std::vector<double> idf_weights = ComputeIdfWeights(corpus);
  std::vector<double> output_weights(corpus.ngrams.size());  // All zero between segments.
  double sum = 0;
  for (const auto& [output, references] : corpus.segments) {
    ByOrder output_squares{};
    for (const auto [ngram, count] : output.ngrams) {
      const double weight = output_weights[ngram] = count * idf_weights[ngram];
      output_squares[corpus.ngrams[ngram].order] += weight * weight;
    }
    for (const IndexedSentence& reference : references) {
      ByOrder squares{};
      ByOrder products{};
      for (const auto [ngram, count] : reference.ngrams) {
        const double weight = count * idf_weights[ngram];
        squares[corpus.ngrams[ngram].order] += weight * weight;
        products[corpus.ngrams[ngram].order] += std::min(output_weights[ngram], weight) * weight;
      }
      double similarity = 0;
      for (int32_t order = 1; order <= kCiderOrder; ++order) {
        if (products[order] == 0) continue;
        similarity += products[order] / std::sqrt(squares[order] * output_squares[order]);
      }
      const double gap = (CountBigrams(output) - CountBigrams(reference)) / kLengthDeviation;
      sum += similarity * std::exp(-gap * gap / 2) / static_cast<double>(references.size());
    }
    for (const auto [ngram, count] : output.ngrams) output_weights[ngram] = 0;
  }
  return 10 * sum / kCiderOrder / static_cast<double>(corpus.segments.size());
}

}  // namespace wsdist::eval
