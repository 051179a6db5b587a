#include "models/student/text_featurizer.h"

#include "base/random.h"

namespace wsdist::models {
namespace {

// All features share one embedding table: these IDs, then a begin and an inside tag for each slot,
// then the words.
constexpr int32_t kEndId = 0;
constexpr int32_t kUnknownWordId = 1;
constexpr int32_t kNoKnownValueId = 2;
constexpr int32_t kFirstShapeId = 3;
constexpr int32_t kFirstPrefixId = 8;
constexpr int32_t kPrefixBucketCount = 1024;
constexpr int32_t kFirstValueTagId = kFirstPrefixId + kPrefixBucketCount;

std::string MakePhraseKey(std::span<const std::string> normalized_words) {
  std::string key;
  for (const std::string& word : normalized_words) key.append(word).push_back(' ');
  return key;
}

}  // namespace

TextFeaturizer::TextFeaturizer(const data::Schema& schema, Vocabulary words)
    : schema_(&schema),
      words_(std::move(words)),
      first_word_id_(kFirstValueTagId + 2 * schema.size()) {
  for (int32_t slot = 0; slot < schema.size(); ++slot) {
    for (int32_t value = 0;
         schema[slot].is_open_vocabulary && value < std::ssize(schema[slot].values); ++value) {
      if (!schema.CanCopy(schema.MakeNode(slot, value))) continue;
      const std::vector<std::string> normalized_words =
          data::NormalizeWords(data::SplitWords(schema[slot].values[value]));
      for (size_t length = 1; length < normalized_words.size(); ++length) {
        known_values_.try_emplace(MakePhraseKey({normalized_words.data(), length}));
      }
      known_values_[MakePhraseKey(normalized_words)].push_back({slot, value});
    }
  }
}

std::vector<FeatureIds> TextFeaturizer::ExtractFeatures(
    const data::AlignedExample& example, const std::vector<std::string>& normalized_words) const {
  constexpr size_t kPrefixBytes = 4;
  const auto is_masked = [&](size_t i) { return !example.masked.empty() && example.masked[i]; };
  std::vector<FeatureIds> features;
  features.reserve(normalized_words.size() + 1);
  for (size_t i = 0; i < normalized_words.size(); ++i) {
    const int32_t word = is_masked(i) ? -1 : words_.Find(normalized_words[i]);
    const auto prefix =
        base::Random(0, std::string_view(normalized_words[i]).substr(0, kPrefixBytes))
            .UniformInt(kPrefixBucketCount);
    features.push_back(
        {word < 0 ? kUnknownWordId : first_word_id_ + word,
         is_masked(i) ? kUnknownWordId : kFirstPrefixId + static_cast<int32_t>(prefix),
         kFirstShapeId + static_cast<int32_t>(data::GetWordShape(example.words[i].text)),
         kNoKnownValueId});
  }
  for (size_t begin = 0, next = 1; begin < normalized_words.size(); begin = next++) {
    for (size_t last = begin; last < normalized_words.size() && !is_masked(last); ++last) {
      const auto entry =
          known_values_.find(MakePhraseKey({&normalized_words[begin], last - begin + 1}));
      if (entry == known_values_.end()) break;
      if (entry->second.empty()) continue;
      const int32_t tag_id = kFirstValueTagId + 2 * entry->second.front()[0];
      for (size_t i = begin; i <= last; ++i) features[i].back() = tag_id + (i == begin ? 0 : 1);
      next = last + 1;
    }
  }
  features.push_back({kEndId, kEndId, kEndId, kEndId});
  return features;
}

data::ResolvedNode TextFeaturizer::ResolveValue(int32_t slot,
                                                std::span<const data::Word> words) const {
  data::ResolvedNode node{slot, -1, data::JoinWords(words)};
  const auto entry =
      known_values_.find(MakePhraseKey(data::NormalizeWords({words.begin(), words.end()})));
  if (entry == known_values_.end()) return node;
  const std::string surface_form = node.text;
  for (const auto& [value_slot, value] : entry->second) {
    if (value_slot == slot && (node.value < 0 || (*schema_)[slot].values[value] == surface_form)) {
      node = schema_->MakeNode(slot, value);
    }
  }
  return node;
}

}  // namespace wsdist::models
