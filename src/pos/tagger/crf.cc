#include "pos/tagger/crf.h"

#include <algorithm>
#include <cmath>

#include "pos/tagger/training_set.h"

namespace wsdist::pos {
namespace {

// Exponentiates relative to the maximum over `tags`, with a floor, so that no path's probability
// underflows.
TagScores ComputePotentials(const TagScores& scores, TagSet tags) {
  const float max_score = scores[scores.Argmax(tags)];
  TagScores result{};
  for (int tag = 0; tag < kTagCount; ++tag) {
    if (ContainsTag(tags, tag)) result[tag] = std::exp(std::max(scores[tag] - max_score, -30.0F));
  }
  return result;
}

// Runs forward-backward, and adds `sign` times the expected tag and transition counts to the
// gradients.
void AddExpectations(const Transitions& transition_potentials,
                     std::span<const TagScores> potentials, float sign,
                     std::span<TagScores> tag_gradient, Transitions& transition_gradient) {
  std::vector<TagScores> forward(potentials.size());
  std::vector<float> scales(potentials.size());
  for (size_t position = 0; position < potentials.size(); ++position) {
    TagScores incoming = position == 0 ? transition_potentials[kTagCount] : TagScores{};
    for (int previous_tag = 0; position > 0 && previous_tag < kTagCount; ++previous_tag) {
      incoming.AddScaled(transition_potentials[previous_tag], forward[position - 1][previous_tag]);
    }
    incoming = incoming.MultiplyElementwise(potentials[position]);
    scales[position] = 1 / incoming.Sum();
    forward[position] = incoming.MultiplyByScalar(scales[position]);
  }
  TagScores backward;
  backward.fill(1);
  for (size_t position = potentials.size(); position-- > 0;) {
    const TagScores posterior = forward[position].MultiplyElementwise(backward);
    tag_gradient[position].AddScaled(posterior, sign);
    if (position == 0) {
      transition_gradient[kTagCount].AddScaled(posterior, sign);
      break;
    }
    const TagScores weighted_backward =
        potentials[position].MultiplyElementwise(backward).MultiplyByScalar(scales[position]);
    for (int previous_tag = 0; previous_tag < kTagCount; ++previous_tag) {
      const TagScores outgoing =
          transition_potentials[previous_tag].MultiplyElementwise(weighted_backward);
      transition_gradient[previous_tag].AddScaled(outgoing,
                                                  sign * forward[position - 1][previous_tag]);
      backward[previous_tag] = outgoing.Sum();
    }
  }
}

}  // namespace

Transitions GetTransitions(const Weights& weights) {
  Transitions transitions;
  for (int previous_tag = 0; previous_tag <= kTagCount; ++previous_tag)
    transitions[previous_tag] = weights[ComputePreviousTagFeature(previous_tag)];
  return transitions;
}

Transitions ComputeCrfGradient(const Transitions& transitions, std::span<const TagSet> labels,
                               std::span<TagScores> scores) {
  Transitions transition_potentials = transitions;
  for (TagScores& row : transition_potentials) {
    for (float& score : row) score = std::exp(std::clamp(score, -20.0F, 20.0F));
  }
  std::vector<TagScores> allowed(scores.size());
  std::vector<TagScores> all_potentials(scores.size());
  for (size_t position = 0; position < scores.size(); ++position) {
    allowed[position] = ComputePotentials(scores[position], labels[position]);
    all_potentials[position] = ComputePotentials(scores[position], kAnyTag);
    scores[position] = {};
  }
  Transitions gradient{};
  AddExpectations(transition_potentials, allowed, 1, scores, gradient);
  AddExpectations(transition_potentials, all_potentials, -1, scores, gradient);
  return gradient;
}

Weights TrainCrf(const Corpus& corpus, const Lexicon& lexicon, uint64_t seed) {
  constexpr float kLearningRate = 0.02F;
  constexpr float kMinGradient = 0.01F;  // Skips the update for words that are already correct.
  Weights weights;
  const TrainingSet training_set(corpus, lexicon, weights);
  std::vector<TagScores> scores;
  training_set.ForEachSampledSentence(seed, [&](const TrainingSet::Sentence& sentence) {
    scores.assign(sentence.labels.size(), TagScores{});
    for (int position = 0; position < std::ssize(scores); ++position) {
      sentence.ForEachRow(position, [&](int32_t row) { scores[position] += weights.rows[row]; });
      for (const uint64_t feature : sentence.GetPairFeatures(position))
        scores[position] += weights[feature];
    }
    const Transitions gradient =
        ComputeCrfGradient(GetTransitions(weights), sentence.labels, scores);
    const float learning_rate = kLearningRate * sentence.remaining_fraction;
    for (int previous_tag = 0; previous_tag <= kTagCount; ++previous_tag) {
      weights.rows[weights.Add(ComputePreviousTagFeature(previous_tag))].AddScaled(
          gradient[previous_tag], learning_rate);
    }
    for (int position = 0; position < std::ssize(scores); ++position) {
      if (std::ranges::max(scores[position]) < kMinGradient) continue;
      const auto update = [&](int32_t row) {
        weights.rows[row].AddScaled(scores[position], learning_rate);
      };
      sentence.ForEachRow(position, update);
      for (const uint64_t feature : sentence.GetPairFeatures(position))
        update(weights.Add(feature));
    }
  });
  return weights;
}

std::vector<Tag> DecodeViterbi(const Transitions& transitions, std::span<const TagScores> scores,
                               std::span<const TagSet> allowed) {
  if (scores.empty()) return {};
  std::vector<std::array<Tag, kTagCount>> backpointers(scores.size());
  TagScores path_scores = transitions[kTagCount];
  path_scores += scores[0];
  for (size_t position = 1; position < scores.size(); ++position) {
    TagScores next = scores[position];
    const float max_score = path_scores[path_scores.Argmax(allowed[position - 1])];
    for (int tag = 0; tag < kTagCount; ++tag) {
      if (!ContainsTag(allowed[position], tag)) continue;
      TagScores candidate_scores = path_scores;
      for (int previous_tag = 0; previous_tag < kTagCount; ++previous_tag)
        candidate_scores[previous_tag] += transitions[previous_tag][tag];
      backpointers[position][tag] = candidate_scores.Argmax(allowed[position - 1]);
      next[tag] += candidate_scores[backpointers[position][tag]] - max_score;
    }
    path_scores = next;
  }
  std::vector<Tag> path(scores.size(), path_scores.Argmax(allowed.back()));
  for (size_t position = scores.size() - 1; position > 0; --position)
    path[position - 1] = backpointers[position][path[position]];
  return path;
}

}  // namespace wsdist::pos
