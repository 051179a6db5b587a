#include <gmock/gmock.h>

#include <format>
#include <numeric>

#include "pos/align/aligner.h"
#include "pos/align/alignment_hmm.h"
#include "pos/test_helpers.h"

namespace wsdist::pos {
namespace {

using ProbabilityTable =
    std::vector<std::vector<double>>;  // [words, 1 + states]; column 0 is null.

// Returns the posterior of each link, by summing over every alignment.
ProbabilityTable ComputePosteriorsByEnumeration(const ProbabilityTable& emissions,
                                                const JumpWeights& jumps) {
  const int states = std::ssize(emissions[0]) - 1;
  const auto get_transition = [&](int from, int to) {
    const float* row = &jumps[kZeroJumpIndex - from];
    return row[to] / std::accumulate(row + 1, row + states + 2, 0.0);
  };
  ProbabilityTable links(emissions.size(), std::vector<double>(states + 1));
  double total = 0;
  std::vector<int> path;
  const std::function<void(int, double)> extend = [&](int previous_state, double probability) {
    if (path.size() == emissions.size()) {
      probability *= get_transition(previous_state, states + 1);
      total += probability;
      for (size_t word = 0; word < path.size(); ++word) links[word][path[word]] += probability;
      return;
    }
    for (int state = 0; state <= states; ++state) {
      const double next = probability * emissions[path.size()][state];
      path.push_back(state);
      extend(state == 0 ? previous_state : state,
             state == 0 ? next : next * get_transition(previous_state, state));
      path.pop_back();
    }
  };
  extend(0, 1);
  for (auto& row : links) {
    for (double& probability : row) probability /= total;
  }
  return links;
}

TEST(LatticeTest, MatchesEnumerationOfAllAlignments) {
  base::Random random(1);
  Lattice lattice;
  for (const auto& [words, states] : {std::pair(1, 1), {4, 3}, {3, 15}, {3, 16}, {2, 150}}) {
    JumpWeights jumps;
    for (float& weight : jumps) weight = 0.01F + random.Uniform();
    ProbabilityTable emissions(words, std::vector<double>(states + 1));
    lattice.Reset(words, states);
    for (int word = 0; word < words; ++word) {
      emissions[word][0] = lattice.null_probability(word) = random.Uniform();
      for (int state = 0; state < states; ++state) {
        emissions[word][state + 1] = lattice.at(word, state) = random.Uniform();
      }
    }
    JumpWeights expected_jumps{};
    lattice.RunForwardBackward(jumps, &expected_jumps);
    const ProbabilityTable links = ComputePosteriorsByEnumeration(emissions, jumps);
    double expected_link_count = 0;
    for (int word = 0; word < words; ++word) {
      expected_link_count += 1 - links[word][0];
      for (int state = 0; state < states; ++state) {
        EXPECT_NEAR(lattice.at(word, state), links[word][state + 1], 1e-5);
      }
    }
    EXPECT_NEAR(std::accumulate(expected_jumps.begin(), expected_jumps.end(), 0.0),
                expected_link_count, 1e-4);
  }
}

// A word-for-word translation, with adjacent transpositions and an inserted unaligned word.
struct SyntheticParallelCorpus {
  explicit SyntheticParallelCorpus(int pair_count) {
    base::Random random(1);
    const auto format_word = [](char side, size_t word) {
      return std::format("{}{:c}{:c} ", side, 'a' + word / 26, 'a' + word % 26);
    };
    std::vector<std::string> sources(pair_count);
    std::vector<std::string> targets(pair_count);
    for (int pair = 0; pair < pair_count; ++pair) {
      std::vector<size_t> words(2 + random.UniformInt(12));
      for (size_t& word : words) sources[pair] += format_word('s', word = random.UniformInt(200));
      std::vector<uint16_t> order(words.size());
      std::ranges::iota(order, 0);
      const size_t swapped = random.UniformInt(words.size() - 1);
      std::swap(order[swapped], order[swapped + 1]);
      auto& links = gold_alignments.emplace_back();
      uint16_t target_position = 0;
      for (const uint16_t from : order) {
        if (random.Bernoulli(0.1)) {
          targets[pair] += "spare ";
          ++target_position;
        }
        targets[pair] += format_word('t', words[from]);
        links.push_back({from, target_position++});
      }
    }
    source = MakeCorpus(sources);
    target = MakeCorpus(targets);
  }

  Corpus source;
  Corpus target;
  Alignments gold_alignments;
};

TEST(AlignerTest, RecoversSyntheticAlignmentsWithAnyThreadCount) {
  const SyntheticParallelCorpus corpus(1000);
  const Alignments alignments = AlignCorpora(corpus.source, corpus.target, 1);
  double correct_count = 0;
  double link_count = 0;
  for (size_t pair = 0; pair < alignments.size(); ++pair) {
    link_count += alignments[pair].size();
    for (const AlignmentLink link : alignments[pair])
      correct_count += std::ranges::count(corpus.gold_alignments[pair], link);
  }
  EXPECT_GT(correct_count / link_count, 0.98);
  EXPECT_GT(correct_count / corpus.source.words.size(), 0.98);
  EXPECT_EQ(AlignCorpora(corpus.source, corpus.target, 3), alignments);
}

}  // namespace
}  // namespace wsdist::pos
