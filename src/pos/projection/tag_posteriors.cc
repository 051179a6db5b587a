#include "pos/projection/tag_posteriors.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "pos/projection/dictionary_prior.h"
#include "pos/tagger/features.h"
#include "pos/tagger/word_classes.h"

namespace wsdist::pos {
namespace {

constexpr int kIterationCount = 4;
// The errors of a word's occurrences are correlated, so their total weight is capped.
constexpr float kMaxEffectiveObservations = 2;
constexpr float kMaxEffectiveContexts = 10;
constexpr float kMaxEffectiveOccurrences = 30;
constexpr float kContextWeight = 0.5F;
constexpr float kMaxContextPenalty = 4;  // In log odds.
constexpr float kClassifierLearningRate = 0.05F;

// Returns the weight of each of `count` observations. Their total grows from 1 toward `max_total`.
float ComputeOccurrenceWeight(float count, float max_total) {
  return 1 / (1 + (count - 1) / max_total);
}

TagScores Softmax(TagScores row) {
  const float max_score = row[row.Argmax()];
  for (float& score : row) score = std::exp(score - max_score);
  return row.MultiplyByScalar(1 / row.Sum());
}

TagScores ComputeLog(TagScores row, float epsilon = 0) {
  for (float& probability : row) probability = std::log(probability + epsilon);
  return row;
}

// Logistic regression on a type's affixes, class, frequency and stem matches in the dictionary.
class AffixClassifier {
 public:
  AffixClassifier(const Corpus& target, std::span<const WordType> types, const Lexicon& lexicon) {
    const Corpus keys = target.NormalizeForms();
    const std::vector<uint16_t> classes = ClusterWords(keys);
    for (const WordType& type : types) {
      LexiconEntry entry = lexicon.Find(type.normalized.key);
      entry.word_class = classes[keys.vocabulary.Find(type.normalized.key)];
      const auto frequency =
          static_cast<uint64_t>(std::log2(1 + type.count * 1e6 / target.words.size()) / 1.5);
      // These three templates would only memorize the word's own posterior, so they are replaced.
      FeatureHashes feature_hashes = ExtractFeatures(type.normalized, entry, lexicon);
      feature_hashes[kWord] = CombineHashes(1, frequency);
      feature_hashes[kDictionaryTags] =
          CombineHashes(2, std::min<size_t>(CountCharacters(type.normalized.key), 7));
      feature_hashes[kCasedWord] = CombineHashes(feature_hashes[kWordClass], frequency / 2);
      std::ranges::transform(feature_hashes, rows_.emplace_back().begin(),
                             [&](uint64_t hash) { return weights_.Add(hash); });
    }
  }

  TagScores PredictTags(size_t type) const {
    TagScores scores{};
    for (const int32_t row : rows_[type]) scores += weights_.rows[row];
    return Softmax(scores);
  }

  void UpdateWeights(size_t type, TagScores posterior) {
    posterior.AddScaled(PredictTags(type), -1);
    for (const int32_t row : rows_[type])
      weights_.rows[row].AddScaled(posterior, kClassifierLearningRate);
  }

 private:
  Weights weights_;
  std::vector<std::array<int32_t, kFeatureTemplateCount>> rows_;  // [types]
};

// The prior before the classifier is trained: a rare word is rarely a function word.
TagScores ComputeInitialPrior(const WordType& type) {
  TagScores scores{};
  for (int tag = 0; tag < kTagCount; ++tag)
    scores[tag] = type.count < 20 && ContainsTag(kOpenClassTags, tag) ? 2 : 0;
  return Softmax(scores);
}

// Returns [types]: for each tag, the log probability of the main tags on both sides of the type's
// tokens.
std::vector<TagScores> ScoreContexts(const Corpus& target, const WordTypes& words,
                                     std::span<const TagScores> posteriors) {
  std::vector<Tag> tags;
  std::vector<float> weights;
  for (size_t type = 0; type < posteriors.size(); ++type) {
    tags.push_back(posteriors[type].Argmax());
    weights.push_back(ComputeOccurrenceWeight(words.types[type].count, kMaxEffectiveOccurrences));
  }
  const auto for_each_token = [&](const auto& visit) {
    for (size_t sentence = 0; sentence < target.size(); ++sentence) {
      const auto types = target.SliceSentence(sentence, words.type_index_by_token);
      for (size_t position = 0; position < types.size(); ++position) {
        const Tag previous_tag = position > 0 ? tags[types[position - 1]] : kPunct;
        const Tag next_tag = position + 1 < types.size() ? tags[types[position + 1]] : kPunct;
        visit(types[position], previous_tag * kTagCount + next_tag);
      }
    }
  };
  std::array<TagScores, kTagCount * kTagCount> contexts;
  for (TagScores& row : contexts) row.fill(0.5F);
  for_each_token(
      [&](int32_t type, int context) { contexts[context][tags[type]] += weights[type]; });
  TagScores totals{};
  for (const TagScores& row : contexts) totals += row;
  for (TagScores& row : contexts) {
    row = ComputeLog(row);
    row.AddScaled(ComputeLog(totals), -1);
  }
  std::vector<TagScores> scores(posteriors.size());
  for_each_token([&](int32_t type, int context) { scores[type] += contexts[context]; });
  return scores;
}

// An unaligned occurrence reduces the weight of the others half as much as an aligned one.
float ComputeObservationWeight(const WordType& type) {
  return ComputeOccurrenceWeight((type.link_count + type.count) / 2, kMaxEffectiveObservations);
}

TagScores CombineEvidence(const WordType& type, TagScores scores,
                          const EmissionMatrix& log_emissions, const TagScores& affix_prediction,
                          const TagScores& contexts) {
  for (int observation = 0; observation < kObservationCount; ++observation) {
    scores.AddScaled(log_emissions[observation],
                     ComputeObservationWeight(type) * type.observation_counts[observation]);
  }
  // Frequent words are more often irregular, so their affixes weigh less.
  scores.AddScaled(ComputeLog(affix_prediction, 0.001F), 0.7F + 60 / (100 + type.count));
  const TagScores context = contexts.MultiplyByScalar(
      kContextWeight * ComputeOccurrenceWeight(type.count, kMaxEffectiveContexts));
  // A few function words determine their own tag's context statistics, so a better fit than the
  // open classes' gets no bonus.
  const float best = context[context.Argmax(kOpenClassTags)];
  for (int tag = 0; tag < kTagCount; ++tag)
    scores[tag] += std::clamp<float>(context[tag] - best, -kMaxContextPenalty, 0);
  return Softmax(scores);
}

// Uses only words with one dictionary tag, which keeps EM from drifting. Only open classes have
// enough of them.
EmissionMatrix ReestimateEmissions(std::span<const WordType> types,
                                   std::span<const TagScores> posteriors) {
  EmissionMatrix counts{};
  for (size_t id = 0; id < types.size(); ++id) {
    const WordType& type = types[id];
    if (type.fixed_tags != 0 || CountTags(type.dictionary_tags) != 1) continue;
    const TagScores open_class_posterior = posteriors[id].MaskTags(kOpenClassTags);
    for (int observation = 0; observation < kObservationCount; ++observation) {
      counts[observation].AddScaled(open_class_posterior, ComputeObservationWeight(type) *
                                                              type.observation_counts[observation]);
    }
  }
  return EstimateEmissions(counts);
}

}  // namespace

TagPosteriors EstimateTagPosteriors(const Corpus& target, const WordTypes& words,
                                    const Lexicon& lexicon) {
  const std::vector<WordType>& types = words.types;
  const DictionaryPrior dictionary(lexicon, types);
  std::vector<TagScores> log_odds;
  std::vector<size_t> types_with_evidence;
  for (size_t id = 0; id < types.size(); ++id) {
    const WordType& type = types[id];
    log_odds.push_back(dictionary.ComputeLogOdds(type));
    if (type.count > 0 && (type.link_count > 0 || (type.dictionary_tags | type.fixed_tags) != 0))
      types_with_evidence.push_back(id);
  }
  AffixClassifier classifier(target, types, lexicon);
  TagPosteriors posteriors{std::vector<TagScores>(types.size()), EstimateEmissions({})};
  std::vector<TagScores> contexts(types.size());
  for (int iteration = 0;; ++iteration) {
    EmissionMatrix log_emissions = posteriors.emissions;
    for (TagScores& row : log_emissions) row = ComputeLog(row);
    for (size_t id = 0; id < types.size(); ++id) {
      const TagScores affix_prediction =
          iteration == 0 ? ComputeInitialPrior(types[id]) : classifier.PredictTags(id);
      posteriors.main_tag_probabilities[id] =
          CombineEvidence(types[id], log_odds[id], log_emissions, affix_prediction, contexts[id]);
    }
    if (iteration == kIterationCount) return posteriors;
    posteriors.emissions = ReestimateEmissions(types, posteriors.main_tag_probabilities);
    contexts = ScoreContexts(target, words, posteriors.main_tag_probabilities);
    base::Random(0, "types", iteration).Shuffle(types_with_evidence);
    for (const size_t id : types_with_evidence)
      classifier.UpdateWeights(id, posteriors.main_tag_probabilities[id]);
  }
}

}  // namespace wsdist::pos
