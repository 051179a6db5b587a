#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/string_table.h"
#include "data/text/string_map.h"
#include "pos/tagger/tags.h"

namespace wsdist::pos {

// Assigns IDs to strings in order of first occurrence.
class Vocabulary {
 public:
  int32_t Add(std::string_view text) {
    if (const auto entry = ids_.find(text); entry != ids_.end()) return entry->second;
    strings_.Add(text);
    return ids_.emplace(text, size() - 1).first->second;
  }
  // Returns -1 if `text` is absent.
  int32_t Find(std::string_view text) const {
    const auto entry = ids_.find(text);
    return entry == ids_.end() ? -1 : entry->second;
  }
  std::string_view operator[](int32_t id) const { return strings_[id]; }
  int32_t size() const { return static_cast<int32_t>(strings_.size()); }
  const base::StringTable& strings() const { return strings_; }

 private:
  data::StringMap<int32_t> ids_;
  base::StringTable strings_;
};

// Sentences of word IDs. A sentence may be empty.
struct Corpus {
  Vocabulary vocabulary;
  std::vector<int32_t> words;                // [tokens]
  std::vector<TagSet> labels;                // [tokens]: the allowed tags.
  std::vector<int64_t> sentence_offsets{0};  // [sentences + 1]

  size_t size() const { return sentence_offsets.size() - 1; }
  // Returns one sentence's slice of `values`, which has one element per token.
  template <typename Values>
  auto SliceSentence(size_t sentence, Values& values) const {
    return std::span(values).subspan(sentence_offsets[sentence],
                                     sentence_offsets[sentence + 1] - sentence_offsets[sentence]);
  }
  std::span<const int32_t> operator[](size_t sentence) const {
    return SliceSentence(sentence, words);
  }
  std::vector<std::string_view> GetForms(size_t sentence) const;

  // Without `tags`, every word may have any tag.
  void AddSentence(std::span<const std::string_view> forms, std::span<const TagSet> tags = {});
  // Returns the frequency of each word of the vocabulary.
  std::vector<int64_t> CountWords() const;
  // Returns a copy with each word replaced by the first `prefix_length` characters of its
  // NormalizedWord::key.
  Corpus NormalizeForms(size_t prefix_length = std::string_view::npos) const;
};

}  // namespace wsdist::pos
