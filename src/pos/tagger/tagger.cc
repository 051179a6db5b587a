#include "pos/tagger/tagger.h"

#include <algorithm>

#include "pos/tagger/crf.h"

namespace wsdist::pos {
namespace {

constexpr size_t kMaxCachedWords = 100'000;
// A rarer word may have tags that did not occur with it in training.
constexpr int kMinConstrainedCount = 20;

}  // namespace

TagSet GetAllowedTags(const NormalizedWord& normalized, const LexiconEntry& entry) {
  if (const TagSet override_tags = GetOverrideTags(entry, normalized.is_capitalized());
      override_tags != 0)
    return override_tags;
  // Training has too few rare punctuation marks to generalize to an unknown one.
  if (entry.count == 0 && normalized.is_punctuation()) return MakeTagSet(kPunct);
  const TagSet training_tags = entry.training_tags[normalized.is_capitalized() ? 1 : 0];
  return training_tags != 0 && entry.count >= kMinConstrainedCount ? training_tags : kAnyTag;
}

Tagger::Tagger(const TaggerModel& model)
    : model_(model), cached_words_{ScoreWord(ExtractBoundaryFeatures(), kAnyTag)} {}

Tagger::CachedWord Tagger::ScoreWord(const FeatureHashes& feature_hashes,
                                     TagSet allowed_tags) const {
  CachedWord word{{}, ContextHashes(feature_hashes), allowed_tags};
  for (int window_position = 0; window_position < kWindowSize; ++window_position) {
    for (int feature_template = 0; feature_template < GetTemplateCount(window_position);
         ++feature_template) {
      word.scores[window_position] +=
          model_.weights[AddPositionToHash(feature_hashes[feature_template], window_position)];
    }
  }
  return word;
}

int32_t Tagger::GetCachedWordIndex(std::string_view form) {
  if (const auto cached = cache_index_by_form_.find(form); cached != cache_index_by_form_.end())
    return cached->second;
  const NormalizedWord normalized = NormalizeWord(form);
  const LexiconEntry& entry = model_.lexicon.Find(normalized.key);
  cached_words_.push_back(ScoreWord(ExtractFeatures(normalized, entry, model_.lexicon),
                                    GetAllowedTags(normalized, entry)));
  return cache_index_by_form_[std::string(form)] = static_cast<int32_t>(cached_words_.size() - 1);
}

std::span<const Tag> Tagger::operator()(std::span<const std::string_view> forms) {
  if (cached_words_.size() > kMaxCachedWords) {
    cached_words_.erase(cached_words_.begin() + 1, cached_words_.end());
    cache_index_by_form_.clear();
  }
  sentence_cache_indices_.assign(kWindowRadius, 0);
  for (const std::string_view form : forms)
    sentence_cache_indices_.push_back(GetCachedWordIndex(form));
  sentence_cache_indices_.insert(sentence_cache_indices_.end(), kWindowRadius, 0);
  const auto word = [&](int position) -> const CachedWord& {
    return cached_words_[sentence_cache_indices_[position + kWindowRadius]];
  };

  const auto size = static_cast<int>(forms.size());
  scores_.resize(size);
  allowed_tags_.resize(size);
  for (int position = 0; position < size; ++position) {
    TagScores sum{};
    for (int window_position = 0; window_position < kWindowSize; ++window_position)
      sum += word(position + window_position - kWindowRadius).scores[window_position];
    for (const uint64_t feature :
         ComputePairFeatures(word(position - 1).context_hashes, word(position).context_hashes,
                             word(position + 1).context_hashes)) {
      sum += model_.weights[feature];
    }
    scores_[position] = sum;
    allowed_tags_[position] = word(position).allowed_tags;
  }
  if (model_.learner == Learner::kCrf) {
    return tags_ = DecodeViterbi(GetTransitions(model_.weights), scores_, allowed_tags_);
  }
  tags_.resize(size);
  int previous_tag = kTagCount;
  int second_previous_tag = kTagCount;
  for (int position = 0; position < size; ++position) {
    if (CountTags(allowed_tags_[position]) > 1) {
      for (const uint64_t feature : ComputeHistoryFeatures(second_previous_tag, previous_tag,
                                                           word(position - 1).context_hashes,
                                                           word(position).context_hashes)) {
        scores_[position] += model_.weights[feature];
      }
    }
    tags_[position] = scores_[position].Argmax(allowed_tags_[position]);
    second_previous_tag = std::exchange(previous_tag, tags_[position]);
  }
  return tags_;
}

void TagCorpus(const TaggerModel& model, Corpus& corpus) {
  Tagger tagger(model);
  for (size_t sentence = 0; sentence < corpus.size(); ++sentence) {
    std::ranges::transform(tagger(corpus.GetForms(sentence)),
                           corpus.SliceSentence(sentence, corpus.labels).begin(), MakeTagSet);
  }
}

}  // namespace wsdist::pos
