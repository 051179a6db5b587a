#include "pos/tagger/features.h"

namespace wsdist::pos {
namespace {

constexpr int kMinCount = 3;  // A rarer word is represented only by its other features.

FeatureHashes CombineWithTemplateIds(FeatureHashes values) {
  for (int feature_template = 0; feature_template < kFeatureTemplateCount; ++feature_template)
    values[feature_template] = CombineHashes(values[feature_template], feature_template);
  return values;
}

}  // namespace

FeatureHashes ExtractFeatures(const NormalizedWord& normalized, const LexiconEntry& entry,
                              const Lexicon& lexicon) {
  const std::string_view key = normalized.key;
  const uint64_t is_capitalized = normalized.is_capitalized() ? 1 : 0;
  const TagSet dictionary_tags = GetDictionaryTags(entry, normalized.is_capitalized());
  FeatureHashes feature_hashes{};
  feature_hashes[kWord] = entry.count >= kMinCount ? HashString(key) : 0;
  feature_hashes[kCasedWord] = CombineHashes(feature_hashes[kWord], is_capitalized);
  feature_hashes[kWordClass] = entry.word_class;
  feature_hashes[kDictionaryTags] = CombineHashes(dictionary_tags, is_capitalized);
  feature_hashes[kShape] =
      CombineHashes(HashString(GetPrefix(normalized.shape, 4)), normalized.script);
  feature_hashes[kKind] = CombineHashes(
      CombineHashes(normalized.is_number(), normalized.is_punctuation()), is_capitalized);
  feature_hashes[kSuffix1] = HashString(GetSuffix(key, 1));
  feature_hashes[kSuffix2] = HashString(GetSuffix(key, 2));
  feature_hashes[kSuffix3] = HashString(GetSuffix(key, 3));
  feature_hashes[kSuffix4] = HashString(GetSuffix(key, 4));
  feature_hashes[kSuffix5] = HashString(GetSuffix(key, 5));
  feature_hashes[kCasedSuffix] = CombineHashes(feature_hashes[kSuffix2], is_capitalized);
  feature_hashes[kPrefix2] = HashString(GetPrefix(key, 2));
  feature_hashes[kPrefix3] = HashString(GetPrefix(key, 3));
  feature_hashes[kPrefix4] = HashString(GetPrefix(key, 4));
  if (dictionary_tags == 0) {
    const Lexicon::AffixMatch stem = lexicon.FindStemMatch(key);
    feature_hashes[kStem] =
        CombineHashes(stem.tags, std::min<size_t>(CountCharacters(stem.remainder), 5));
    feature_hashes[kStemAndEnding] =
        CombineHashes(stem.tags, HashString(GetSuffix(stem.remainder, 4)));
    feature_hashes[kHead] = CombineHashes(lexicon.FindHeadMatch(key).tags, is_capitalized);
  }
  return CombineWithTemplateIds(feature_hashes);
}

FeatureHashes ExtractBoundaryFeatures() {
  FeatureHashes feature_hashes;
  feature_hashes.fill(~uint64_t{0});
  return CombineWithTemplateIds(feature_hashes);
}

}  // namespace wsdist::pos
