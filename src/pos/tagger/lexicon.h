#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string_view>
#include <vector>

#include "pos/io/corpus.h"
#include "pos/tagger/tags.h"
#include "pos/tagger/word_form.h"

namespace wsdist::pos {

// The statistics of one normalized key. Each array is indexed by whether the word is capitalized.
struct LexiconEntry {
  std::array<TagSet, 2> dictionary_tags{};
  std::array<TagSet, 2> override_tags{};
  std::array<TagSet, 2> training_tags{};  // The union of its training labels.
  uint16_t count = 0;                     // Training frequency, saturating.
  uint16_t word_class = 0;                // 0 for none.
};

// Returns 0 for a word that the dictionary lacks. A capitalized word may just be sentence-initial,
// so it also takes the tags of its lowercase form.
inline TagSet GetDictionaryTags(const LexiconEntry& entry, bool is_capitalized) {
  return entry.dictionary_tags[0] | (is_capitalized ? entry.dictionary_tags[1] : 0);
}
inline TagSet GetOverrideTags(const LexiconEntry& entry, bool is_capitalized) {
  return is_capitalized && entry.override_tags[1] != 0 ? entry.override_tags[1]
                                                       : entry.override_tags[0];
}

class Lexicon {
 public:
  LexiconEntry& Add(std::string_view key);
  // Returns an empty entry for an unknown key.
  const LexiconEntry& Find(std::string_view key) const;
  const Vocabulary& keys() const { return keys_; }
  const std::vector<LexiconEntry>& entries() const { return entries_; }

  // Builds the index for FindStemMatch. Call it after adding the dictionary.
  void IndexStems();

  // A dictionary of lemmas is also evidence for their inflections and compounds.
  struct AffixMatch {
    TagSet tags = 0;
    std::string_view remainder;  // The part of the key that is not shared.
  };
  // Matches the dictionary words that share the longest prefix with `key`, and have at most two
  // characters after it.
  AffixMatch FindStemMatch(std::string_view key) const;
  // Matches the longest dictionary word that is a proper suffix of `key`.
  AffixMatch FindHeadMatch(std::string_view key) const;

 private:
  Vocabulary keys_;
  std::vector<LexiconEntry> entries_;
  boost::unordered_flat_map<uint64_t, TagSet> stems_;
};

}  // namespace wsdist::pos
