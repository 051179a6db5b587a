#pragma once

#include <span>

#include "pos/projection/word_types.h"
#include "pos/tagger/lexicon.h"
#include "pos/tagger/weights.h"

namespace wsdist::pos {

// The evidence against a tag that a word's dictionary entry lacks. A dictionary of lemmas misses
// most verb forms, so its entry for "fait" or "partes" may lack the correct tag.
class DictionaryPrior {
 public:
  DictionaryPrior(const Lexicon& lexicon, std::span<const WordType> types);

  // Returns the log odds that each tag is the word's main tag, from the dictionary, the overrides
  // and capitalization.
  TagScores ComputeLogOdds(const WordType& type) const;

 private:
  float ComputeUnlistedOdds(const WordType& type, int tag) const;

  TagScores miss_rates_{};  // By projected tag: the fraction of frequent words that are unlisted.
  TagSet unused_tags_ = 0;  // Tags that the language does not use.
};

}  // namespace wsdist::pos
