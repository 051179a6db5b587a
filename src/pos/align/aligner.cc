#include "pos/align/aligner.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <limits>
#include <numeric>

#include "base/error.h"
#include "base/progress.h"
#include "pos/align/alignment_hmm.h"

namespace wsdist::pos {
namespace {

constexpr size_t kStemLength = 5;  // Words with the same prefix share statistics.
constexpr int kModel1Iterations = 3;
constexpr int kHmmIterations = 4;
constexpr float kNullWeight = 0.2F;  // Of the null alignment.
constexpr float kMinJumpWeight = 0.002F;
constexpr float kMinCount = 1e-4F;  // Smaller counts are dropped; also the additive smoothing.
// The product of a link's posteriors in the two directions.
constexpr float kMinLinkPosterior = 0.2F;
constexpr size_t kBatchSize = 64;            // Sentence pairs per work item.
constexpr size_t kJumpSamplingInterval = 8;  // In sentence pairs.
// Counts are fixed-point, so that their sums do not depend on the order of threads.
constexpr float kCountResolution = 0x1p-24F;

void AddCount(uint64_t& sum, float count) {
  std::atomic_ref(sum).fetch_add(static_cast<int64_t>(count / kCountResolution),
                                 std::memory_order_relaxed);
}

// One side of the corpus, and the model that generates its words.
struct AlignmentDirection {
  explicit AlignmentDirection(const Corpus& corpus) : text(corpus.NormalizeForms(kStemLength)) {
    for (const int64_t count : text.CountWords()) {
      null_probabilities.push_back(kNullWeight * static_cast<float>(count) / text.words.size());
    }
    inverse_link_counts.assign(null_probabilities.size(), 1);
    for (int jump = 0; jump < std::ssize(jumps); ++jump) {
      jumps[jump] = std::pow(1.0F + std::abs(jump - kZeroJumpIndex - 1), -2.0F);
    }
  }

  void UpdateJumps() {
    const float total =
        std::accumulate(jump_counts.begin(), jump_counts.end(), uint64_t{0}) * kCountResolution;
    for (size_t jump = 0; jump < jumps.size(); ++jump) {
      jumps[jump] = (jump_counts[jump] * kCountResolution + 100 * jumps[jump]) / (total + 100) +
                    kMinJumpWeight;
    }
    jump_counts = {};
  }

  Corpus text;
  std::vector<float> null_probabilities;   // [words]
  std::vector<float> inverse_link_counts;  // [words]
  JumpWeights jumps;
  std::array<uint64_t, JumpWeights().size()> jump_counts{};
};

class Aligner {
 public:
  Aligner(const Corpus& source, const Corpus& target)
      : source_(source), target_(target), usable_pairs_(FindUsablePairs(source, target)) {
    IndexWordPairs();
  }

  Alignments AlignAll(int thread_count) {
    const int iteration_count = kModel1Iterations + kHmmIterations;
    base::ProgressReporter progress("align", "pairs",
                                    (iteration_count + 1) * std::ssize(usable_pairs_));
    Alignments alignments(source_.text.size());
    for (int iteration = 0; iteration <= iteration_count; ++iteration) {
      std::atomic<size_t> next_index = 0;
      const auto process_batches = [&](bool reports_progress) {
        LatticePair lattices;
        for (size_t batch_begin = 0;
             (batch_begin = next_index.fetch_add(kBatchSize)) < usable_pairs_.size();) {
          for (size_t pair_index = batch_begin;
               pair_index < std::min(batch_begin + kBatchSize, usable_pairs_.size());
               ++pair_index) {
            ComputePosteriors(pair_index, iteration >= kModel1Iterations, lattices);
            if (iteration < iteration_count) AccumulateCounts(pair_index, lattices);
            if (iteration == iteration_count)
              alignments[usable_pairs_[pair_index]] = IntersectLinks(pair_index, lattices);
          }
          if (reports_progress) progress.Update(iteration * usable_pairs_.size() + batch_begin);
        }
      };
      std::vector<std::future<void>> workers;
      for (int thread = 1; thread < thread_count; ++thread) {
        workers.push_back(std::async(std::launch::async, process_batches, false));
      }
      process_batches(true);
      for (auto& worker : workers) worker.get();
      if (iteration < iteration_count) UpdateParameters(iteration >= kModel1Iterations);
      progress.Update((iteration + 1) * std::ssize(usable_pairs_));
    }
    return alignments;
  }

 private:
  struct LatticePair {
    Lattice forward;   // The source generates the target.
    Lattice backward;  // The target generates the source.
  };

  // Assigns an ID to each pair of words that co-occur in a sentence pair, grouped by source word,
  // so that no iteration needs a hash table.
  void IndexWordPairs() {
    struct TokenPosition {
      int32_t pair, position;
    };
    std::vector<std::vector<TokenPosition>> token_positions(source_.text.vocabulary.size());
    cell_offsets_ = {0};
    for (int32_t pair_index = 0; pair_index < std::ssize(usable_pairs_); ++pair_index) {
      const auto words = source_.text[usable_pairs_[pair_index]];
      for (int32_t i = 0; i < std::ssize(words); ++i)
        token_positions[words[i]].push_back({pair_index, i});
      cell_offsets_.push_back(cell_offsets_.back() +
                              words.size() * target_.text[usable_pairs_[pair_index]].size());
    }
    cells_.resize(cell_offsets_.back());
    std::vector<int64_t> word_pair_by_target(target_.text.vocabulary.size(), -1);
    word_pair_offsets_ = {0};
    for (const std::vector<TokenPosition>& word_positions : token_positions) {
      for (const auto [pair_index, position] : word_positions) {
        const auto words = target_.text[usable_pairs_[pair_index]];
        uint32_t* cell = &cells_[cell_offsets_[pair_index] + position * words.size()];
        for (const int32_t word : words) {
          if (word_pair_by_target[word] < word_pair_offsets_.back()) {
            word_pair_by_target[word] = std::ssize(target_words_);
            target_words_.push_back(word);
          }
          *cell++ = word_pair_by_target[word];
        }
      }
      word_pair_offsets_.push_back(std::ssize(target_words_));
    }
    if (target_words_.size() > std::numeric_limits<uint32_t>::max()) {
      throw base::InputError(
          "the parallel text has over 2^32 distinct word pairs; use a subset of it");
    }
    smoothed_counts_.assign(target_words_.size(), 1);
    counts_.resize(target_words_.size());
  }

  void ComputePosteriors(size_t pair_index, bool use_hmm, LatticePair& lattices) {
    const auto source = source_.text[usable_pairs_[pair_index]];
    const auto target = target_.text[usable_pairs_[pair_index]];
    const auto source_length = static_cast<int>(source.size());
    const auto target_length = static_cast<int>(target.size());
    lattices.forward.Reset(target_length, source_length);
    lattices.backward.Reset(source_length, target_length);
    std::array<float, kMaxAlignedLength> inverse_link_counts;
    for (int j = 0; j < target_length; ++j) {
      lattices.forward.null_probability(j) = target_.null_probabilities[target[j]];
      inverse_link_counts[j] = target_.inverse_link_counts[target[j]];
    }
    const uint32_t* cell = &cells_[cell_offsets_[pair_index]];
    for (int i = 0; i < source_length; ++i) {
      lattices.backward.null_probability(i) = source_.null_probabilities[source[i]];
      const float source_inverse_count = source_.inverse_link_counts[source[i]];
      for (int j = 0; j < target_length; ++j) {
        const float smoothed_count = smoothed_counts_[*cell++];
        lattices.forward.at(j, i) = smoothed_count * source_inverse_count;
        lattices.backward.at(i, j) = smoothed_count * inverse_link_counts[j];
      }
    }
    for (auto [lattice, direction] :
         {std::pair(&lattices.forward, &target_), {&lattices.backward, &source_}}) {
      if (!use_hmm) {
        lattice->RunIbmModel1();
      } else if (pair_index % kJumpSamplingInterval != 0) {
        lattice->RunForwardBackward(direction->jumps, nullptr);
      } else {
        JumpWeights expected_jumps{};
        lattice->RunForwardBackward(direction->jumps, &expected_jumps);
        for (size_t jump = 0; jump < expected_jumps.size(); ++jump) {
          if (expected_jumps[jump] > 0)
            AddCount(direction->jump_counts[jump], expected_jumps[jump]);
        }
      }
    }
  }

  // Both directions learn from the product of their posteriors, and so share one table.
  void AccumulateCounts(size_t pair_index, LatticePair& lattices) {
    const auto source_length = std::ssize(source_.text[usable_pairs_[pair_index]]);
    const auto target_length = std::ssize(target_.text[usable_pairs_[pair_index]]);
    const uint32_t* cell = &cells_[cell_offsets_[pair_index]];
    for (int i = 0; i < source_length; ++i) {
      for (int j = 0; j < target_length; ++j, ++cell) {
        const float count = lattices.forward.at(j, i) * lattices.backward.at(i, j);
        if (count > kMinCount) AddCount(counts_[*cell], count);
      }
    }
  }

  void UpdateParameters(bool use_hmm) {
    // Adding one to each total keeps a rare word from aligning to all the words it occurs with.
    std::ranges::fill(target_.inverse_link_counts, 1);
    for (int32_t word = 0; word < source_.text.vocabulary.size(); ++word) {
      // An identical form on both sides counts as one link.
      const int32_t identical_word = target_.text.vocabulary.Find(source_.text.vocabulary[word]);
      float link_count = 1;
      for (int64_t word_pair = word_pair_offsets_[word]; word_pair < word_pair_offsets_[word + 1];
           ++word_pair) {
        const float count =
            static_cast<int64_t>(std::exchange(counts_[word_pair], 0)) * kCountResolution +
            (target_words_[word_pair] == identical_word ? 1 : 0);
        smoothed_counts_[word_pair] = count + kMinCount;
        link_count += count;
        target_.inverse_link_counts[target_words_[word_pair]] += count;
      }
      source_.inverse_link_counts[word] = 1 / link_count;
    }
    for (float& count : target_.inverse_link_counts) count = 1 / count;
    if (!use_hmm) return;
    source_.UpdateJumps();
    target_.UpdateJumps();
  }

  std::vector<AlignmentLink> IntersectLinks(size_t pair_index, LatticePair& lattices) const {
    const auto source_length = std::ssize(source_.text[usable_pairs_[pair_index]]);
    const auto target_length = std::ssize(target_.text[usable_pairs_[pair_index]]);
    const auto find_best_state = [](Lattice& lattice, int word, int64_t state_count) {
      const float* row = &lattice.at(word, 0);
      return static_cast<uint16_t>(std::max_element(row, row + state_count) - row);
    };
    std::vector<AlignmentLink> links;
    for (int i = 0; i < source_length; ++i) {
      const uint16_t j = find_best_state(lattices.backward, i, target_length);
      const bool is_confident =
          lattices.forward.at(j, i) * lattices.backward.at(i, j) > kMinLinkPosterior;
      if (is_confident && find_best_state(lattices.forward, j, source_length) == i)
        links.push_back({static_cast<uint16_t>(i), j});
    }
    return links;
  }

  AlignmentDirection source_;
  AlignmentDirection target_;
  std::vector<int32_t> usable_pairs_;
  std::vector<uint32_t> cells_;  // [sentence pairs, source words, target words]: word pair IDs.
  std::vector<size_t> cell_offsets_;        // [sentence pairs + 1]
  std::vector<int64_t> word_pair_offsets_;  // [source vocabulary + 1]
  std::vector<int32_t> target_words_;       // [word pairs]
  std::vector<float> smoothed_counts_;      // [word pairs], from the last iteration.
  std::vector<uint64_t> counts_;            // [word pairs]
};

}  // namespace

Alignments AlignCorpora(const Corpus& source, const Corpus& target, int thread_count) {
  return Aligner(source, target).AlignAll(thread_count);
}

}  // namespace wsdist::pos
