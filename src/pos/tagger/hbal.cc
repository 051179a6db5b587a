#include "pos/tagger/hbal.h"

#include "pos/tagger/training_set.h"

namespace wsdist::pos {
namespace {

// The margin by which an allowed tag must win. One update changes a word's own margin by about 90.
constexpr float kMargin = 20;

class Perceptron {
 public:
  Perceptron(Weights& weights, UpdateRule update_rule)
      : weights_(weights), averaged_weights_(weights.rows.size()), update_rule_(update_rule) {}

  void TrainOnSentence(const TrainingSet::Sentence& sentence) {
    int previous_tag = kTagCount;
    int second_previous_tag = kTagCount;
    for (int position = 0; position < std::ssize(sentence.labels); ++position) {
      const auto pair_features = sentence.GetPairFeatures(position);
      const auto history_features = ComputeHistoryFeatures(second_previous_tag, previous_tag,
                                                           sentence.context_hashes(position - 1),
                                                           sentence.context_hashes(position));
      TagScores scores{};
      sentence.ForEachRow(position, [&](int32_t row) { scores += weights_.rows[row]; });
      for (const uint64_t feature : pair_features) scores += weights_[feature];
      for (const uint64_t feature : history_features) scores += weights_[feature];

      const TagSet allowed = sentence.labels[position];
      const Tag best_allowed = scores.Argmax(allowed);
      second_previous_tag = std::exchange(previous_tag, best_allowed);
      if (allowed == kAnyTag) continue;
      const Tag best_excluded = scores.Argmax(kAnyTag & ~allowed);
      if (scores[best_excluded] > scores[best_allowed]) previous_tag = best_excluded;
      if (scores[best_allowed] > scores[best_excluded] + kMargin) continue;

      const TagScores update = ComputeUpdate(allowed, best_excluded);
      const auto update_row = [&](int32_t row) {
        UpdateRow(row, update, sentence.remaining_fraction);
      };
      sentence.ForEachRow(position, update_row);
      for (const uint64_t feature : pair_features) update_row(weights_.Add(feature));
      for (const uint64_t feature : history_features) update_row(weights_.Add(feature));
    }
  }

  void ApplyAveraging() { weights_.rows = std::move(averaged_weights_); }

 private:
  TagScores ComputeUpdate(TagSet allowed, Tag best_excluded) const {
    TagScores update;
    update.fill(1);
    update = update.MaskTags(allowed);
    update[best_excluded] = update_rule_ == UpdateRule::kOnce ? -1 : -CountTags(allowed);
    return update;
  }

  // In the average of the weights over time, an update is weighted by the remaining fraction of
  // training.
  void UpdateRow(int32_t row, const TagScores& update, float remaining_fraction) {
    if (row == std::ssize(averaged_weights_)) averaged_weights_.emplace_back();
    weights_.rows[row] += update;
    averaged_weights_[row].AddScaled(update, remaining_fraction);
  }

  Weights& weights_;
  std::vector<TagScores> averaged_weights_;
  UpdateRule update_rule_;
};

}  // namespace

Weights TrainHbal(const Corpus& corpus, const Lexicon& lexicon, UpdateRule update_rule,
                  uint64_t seed) {
  Weights weights;
  const TrainingSet training_set(corpus, lexicon, weights);
  Perceptron perceptron(weights, update_rule);
  training_set.ForEachSampledSentence(
      seed, [&](const TrainingSet::Sentence& sentence) { perceptron.TrainOnSentence(sentence); });
  perceptron.ApplyAveraging();
  return weights;
}

}  // namespace wsdist::pos
