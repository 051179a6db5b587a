#include "pos/io/corpus.h"

#include "pos/tagger/word_form.h"

namespace wsdist::pos {

std::vector<std::string_view> Corpus::GetForms(size_t sentence) const {
  std::vector<std::string_view> forms;
  forms.reserve((*this)[sentence].size());
  for (const int32_t word : (*this)[sentence]) forms.push_back(vocabulary[word]);
  return forms;
}

void Corpus::AddSentence(std::span<const std::string_view> forms, std::span<const TagSet> tags) {
  for (const std::string_view form : forms) words.push_back(vocabulary.Add(form));
  labels.insert(labels.end(), tags.begin(), tags.end());
  labels.resize(words.size(), kAnyTag);
  sentence_offsets.push_back(std::ssize(words));
}

std::vector<int64_t> Corpus::CountWords() const {
  std::vector<int64_t> counts(vocabulary.size());
  for (const int32_t word : words) ++counts[word];
  return counts;
}

Corpus Corpus::NormalizeForms(size_t prefix_length) const {
  Corpus normalized{
      .vocabulary = {}, .words = words, .labels = {}, .sentence_offsets = sentence_offsets};
  std::vector<int32_t> keys(vocabulary.size());
  for (int32_t word = 0; word < vocabulary.size(); ++word) {
    keys[word] =
        normalized.vocabulary.Add(GetPrefix(NormalizeWord(vocabulary[word]).key, prefix_length));
  }
  for (int32_t& word : normalized.words) word = keys[word];
  return normalized;
}

}  // namespace wsdist::pos
