#include "pos/tagger/word_classes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/cpu/vectorize.h"

namespace wsdist::pos {
namespace {

// Class 0 is reserved for rare words, and class 1 for sentence boundaries.
constexpr int kClassCount = 64;
constexpr int kBoundaryClass = 1;
constexpr int kReservedClassCount = 2;
constexpr int kMinCount = 3;
constexpr int kIterationCount = 5;

using ClassValues = std::array<float, kClassCount>;

// The logarithm to within 1e-4, in a form that vectorizes.
inline float ApproximateLog(float x) {
  const auto bits = std::bit_cast<int32_t>(x);
  const auto fraction = std::bit_cast<float>((bits & 0x7FFFFF) | 0x3F800000);
  const float z = (fraction - 1) / (fraction + 1);
  return ((bits >> 23) - 127) * std::numbers::ln2_v<float> +
         2 * z * (1 + z * z * (1.0F / 3 + z * z * (0.2F + z * z / 7)));
}

// Adds to `gains` `weight` times the increase of n log n, for each n of `counts`, when n grows by
// `added`.
WSDIST_VECTORIZED void AddLikelihoodGains(const ClassValues& counts, float added, float weight,
                                          ClassValues& gains) {
#pragma omp simd
  for (int word_class = 0; word_class < kClassCount; ++word_class) {
    // n log(1 + added / n) loses precision for a small ratio, where the series is accurate.
    const float count = counts[word_class] + 1e-6F;
    const float ratio = added / count;
    const float series = added * (1 - ratio * (0.5F - ratio / 3));
    const float direct = count * ApproximateLog(1 + ratio);
    const auto is_small = static_cast<float>(ratio < 0.05F);
    gains[word_class] += weight * (added * ApproximateLog(count + added) + is_small * series +
                                   (1 - is_small) * direct);
  }
}

class ExchangeClusterer {
 public:
  explicit ExchangeClusterer(const Corpus& corpus)
      : word_counts_(corpus.CountWords()), classes_(word_counts_.size() + 1) {
    const auto boundary_word = static_cast<int32_t>(word_counts_.size());
    for (int32_t word = 0; word < boundary_word; ++word) {
      if (word_counts_[word] >= kMinCount) movable_words_.push_back(word);
    }
    std::ranges::stable_sort(movable_words_, std::greater(),
                             [&](int32_t word) { return word_counts_[word]; });
    for (size_t rank = 0; rank < movable_words_.size(); ++rank) {
      classes_[movable_words_[rank]] =
          std::min<size_t>(kReservedClassCount + rank, kClassCount - 1);
    }
    classes_[boundary_word] = kBoundaryClass;

    neighbor_offsets_.resize(word_counts_.size() + 1);
    std::partial_sum(word_counts_.begin(), word_counts_.end(), neighbor_offsets_.begin() + 1);
    neighbors_.resize(corpus.words.size());
    std::vector<int64_t> next_offsets = neighbor_offsets_;
    for (size_t sentence = 0; sentence < corpus.size(); ++sentence) {
      const auto words = corpus[sentence];
      for (size_t position = 0; position < words.size(); ++position) {
        const int32_t before = position > 0 ? words[position - 1] : boundary_word;
        const int32_t after = position + 1 < words.size() ? words[position + 1] : boundary_word;
        neighbors_[next_offsets[words[position]]++] = {before, after};
        ++class_sizes_[classes_[words[position]]];
        AddBigramCount(classes_[before], classes_[words[position]], 1);
        if (after == boundary_word) AddBigramCount(classes_[words[position]], kBoundaryClass, 1);
      }
    }
  }

  std::vector<uint16_t> Cluster() {
    for (int iteration = 0; iteration < kIterationCount; ++iteration) {
      for (const int32_t word : movable_words_) ReassignWord(word);
    }
    return {classes_.begin(), classes_.end() - 1};
  }

 private:
  void AddBigramCount(int first, int second, int64_t count) {
    successor_counts_[first][second] = predecessor_counts_[second][first] =
        bigram_counts_[first][second] += count;
  }

  void ReassignWord(int32_t word) {
    std::array<int64_t, kClassCount> before{};
    std::array<int64_t, kClassCount> after{};
    int64_t self_bigram_count = 0;
    for (int64_t position = neighbor_offsets_[word]; position < neighbor_offsets_[word + 1];
         ++position) {
      const auto [left, right] = neighbors_[position];
      ++(left == word ? self_bigram_count : before[classes_[left]]);
      if (right != word) ++after[classes_[right]];
    }
    const auto add_word_counts = [&](int sign) {
      const int current_class = classes_[word];
      for (int other = 0; other < kClassCount; ++other) {
        if (before[other] > 0) AddBigramCount(other, current_class, sign * before[other]);
        if (after[other] > 0) AddBigramCount(current_class, other, sign * after[other]);
      }
      AddBigramCount(current_class, current_class, sign * self_bigram_count);
      class_sizes_[current_class] += sign * word_counts_[word];
    };
    add_word_counts(-1);
    ClassValues gains{};
    for (int other = 0; other < kClassCount; ++other) {
      if (before[other] > 0) AddLikelihoodGains(successor_counts_[other], before[other], 1, gains);
      if (after[other] > 0) AddLikelihoodGains(predecessor_counts_[other], after[other], 1, gains);
    }
    ClassValues sizes;
    std::ranges::copy(class_sizes_, sizes.begin());
    AddLikelihoodGains(sizes, word_counts_[word], -2, gains);
    classes_[word] =
        std::max_element(gains.begin() + kReservedClassCount, gains.end()) - gains.begin();
    add_word_counts(1);
  }

  std::vector<int64_t> word_counts_;
  std::vector<uint8_t> classes_;           // [words + 1]; the last is the boundary word.
  std::vector<int32_t> movable_words_;     // Most frequent first.
  std::vector<int64_t> neighbor_offsets_;  // [words + 1]
  std::vector<std::pair<int32_t, int32_t>> neighbors_;
  std::array<int64_t, kClassCount> class_sizes_{};
  std::array<std::array<int64_t, kClassCount>, kClassCount> bigram_counts_{};  // [first, second]
  std::array<ClassValues, kClassCount> successor_counts_{};    // `bigram_counts_` as floats.
  std::array<ClassValues, kClassCount> predecessor_counts_{};  // Its transpose.
};

}  // namespace

std::vector<uint16_t> ClusterWords(const Corpus& corpus) {
  return ExchangeClusterer(corpus).Cluster();
}

}  // namespace wsdist::pos
