#include "pos/projection/dictionary_prior.h"

#include <algorithm>
#include <cmath>

namespace wsdist::pos {
namespace {

constexpr float kMinFrequentCount = 5;
// A dictionary with this many pronouns covers function words, so it lists every tag that is in use.
constexpr float kMinPronounCount = 20;
constexpr float kProperNameNounOdds = 10;
constexpr float kMinOdds = 1e-20F;

}  // namespace

DictionaryPrior::DictionaryPrior(const Lexicon& lexicon, std::span<const WordType> types) {
  TagScores frequent_type_counts{};
  for (const WordType& type : types) {
    if (type.count < kMinFrequentCount) continue;
    const auto tag = std::max_element(type.observation_counts.begin(),
                                      type.observation_counts.begin() + kTagCount) -
                     type.observation_counts.begin();
    ++frequent_type_counts[tag];
    miss_rates_[tag] += type.dictionary_tags == 0 ? 1 : 0;
  }
  TagScores entry_counts{};
  for (int tag = 0; tag < kTagCount; ++tag) {
    miss_rates_[tag] = (miss_rates_[tag] + 1) / (frequent_type_counts[tag] + 2);
    for (const LexiconEntry& entry : lexicon.entries())
      entry_counts[tag] += ContainsTag(GetDictionaryTags(entry, true), tag);
  }
  for (const Tag tag : {kDet, kPrt}) {
    if (entry_counts[kPron] >= kMinPronounCount && entry_counts[tag] < 2)
      unused_tags_ |= MakeTagSet(tag);
  }
}

float DictionaryPrior::ComputeUnlistedOdds(const WordType& type, int tag) const {
  if (ContainsTag(unused_tags_, tag)) return 1e-6F;
  if (type.dictionary_tags == 0) return 1;
  if (ContainsTag(kOpenClassTags, tag)) {
    // Only a very frequent function word gives enough evidence of being a homograph.
    const float evidence =
        (type.dictionary_tags & kOpenClassTags) != 0 ? 1 : type.count / (type.count + 1000);
    return 0.1F * miss_rates_[tag] * miss_rates_[tag] * evidence;
  }
  // Traditional grammars classify determiners as pronouns or adjectives, and "as" as a conjunction
  // or an adverb.
  if (tag == kDet && ContainsTag(type.dictionary_tags, kPron)) return 0.05F;
  if (tag == kDet && ContainsTag(type.dictionary_tags, kAdj)) return 0.3F;
  if (tag == kAdp &&
      (ContainsTag(type.dictionary_tags, kConj) || ContainsTag(type.dictionary_tags, kAdv)))
    return 0.05F;
  return 1e-5F;
}

TagScores DictionaryPrior::ComputeLogOdds(const WordType& type) const {
  TagScores odds{};
  for (int tag = 0; tag < kTagCount; ++tag) {
    odds[tag] = ContainsTag(type.dictionary_tags, tag) ? 1 : ComputeUnlistedOdds(type, tag);
  }
  if (type.is_proper_name) odds[kNoun] = kProperNameNounOdds;
  odds[kPunct] = kMinOdds;
  for (int tag = 0; tag < kTagCount; ++tag) {
    if (type.fixed_tags != 0) odds[tag] = ContainsTag(type.fixed_tags, tag) ? 1 : kMinOdds;
    odds[tag] = std::log(std::max(odds[tag], kMinOdds));
  }
  return odds;
}

}  // namespace wsdist::pos
