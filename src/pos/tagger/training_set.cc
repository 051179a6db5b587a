#include "pos/tagger/training_set.h"

#include <algorithm>

#include "base/progress.h"

namespace wsdist::pos {
namespace {

// Word dropout: rare words are often presented as unknown, which trains the affix and context
// features for unknown words.
constexpr float kMaxWordDropout = 0.7F;
constexpr float kHalfDropoutCount = 40;  // The word count at which the probability is halved.
constexpr int64_t kSampleCount = 100'000;
constexpr int64_t kMaxEpochs = 20;

TrainingSet::Word ResolveWeightRows(const FeatureHashes& feature_hashes, Weights& weights) {
  TrainingSet::Word word{ContextHashes(feature_hashes), {}};
  int row_offset = 0;
  for (int window_position = 0; window_position < kWindowSize; ++window_position) {
    for (int feature_template = 0; feature_template < GetTemplateCount(window_position);
         ++feature_template) {
      word.rows[row_offset++] =
          weights.Add(AddPositionToHash(feature_hashes[feature_template], window_position));
    }
  }
  return word;
}

}  // namespace

TrainingSet::TrainingSet(const Corpus& corpus, const Lexicon& lexicon, Weights& weights)
    : corpus_(corpus) {
  words_.reserve(2 * corpus.vocabulary.size() + 1);
  for (int32_t word = 0; word < corpus.vocabulary.size(); ++word) {
    const NormalizedWord normalized = NormalizeWord(corpus.vocabulary[word]);
    const LexiconEntry& entry = lexicon.Find(normalized.key);
    words_.push_back(ResolveWeightRows(ExtractFeatures(normalized, entry, lexicon), weights));
    LexiconEntry unknown_entry;
    unknown_entry.dictionary_tags = entry.dictionary_tags;
    words_.push_back(
        ResolveWeightRows(ExtractFeatures(normalized, unknown_entry, lexicon), weights));
    word_dropout_probabilities_.push_back(kMaxWordDropout * kHalfDropoutCount /
                                          (kHalfDropoutCount + entry.count));
  }
  words_.push_back(ResolveWeightRows(ExtractBoundaryFeatures(), weights));
}

void TrainingSet::ForEachSampledSentence(
    uint64_t seed, const std::function<void(const Sentence&)>& on_sentence) const {
  std::vector<int32_t> order;
  for (size_t sentence = 0; sentence < corpus_.size(); ++sentence) {
    const auto labels = corpus_.SliceSentence(sentence, corpus_.labels);
    if (std::ranges::count(labels, kAnyTag) < std::ssize(labels)) order.push_back(sentence);
  }
  const int64_t size = std::ssize(order);
  const int64_t sample_count = std::clamp(kSampleCount, size, size * kMaxEpochs);
  base::ProgressReporter progress("train", "sentences", sample_count);
  base::Random random(seed, "draws");
  Sentence sentence;
  for (int64_t step = 0; step < sample_count; ++step) {
    if (step % size == 0) random.Shuffle(order);
    const int32_t sentence_index = order[step % size];
    sentence.words.assign(kWindowRadius, &words_.back());
    for (const int32_t word : corpus_[sentence_index]) {
      sentence.words.push_back(
          &words_[2 * word + (random.Bernoulli(word_dropout_probabilities_[word]) ? 1 : 0)]);
    }
    sentence.words.insert(sentence.words.end(), kWindowRadius, &words_.back());
    sentence.labels = corpus_.SliceSentence(sentence_index, corpus_.labels);
    sentence.remaining_fraction = 1 - static_cast<float>(step) / sample_count;
    on_sentence(sentence);
    progress.Update(step + 1);
  }
}

}  // namespace wsdist::pos
