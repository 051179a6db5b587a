#include "pos/projection/word_types.h"

namespace wsdist::pos {
namespace {

// Returns whether the next word may be capitalized only because it starts a sentence.
bool IsSentenceOpener(const NormalizedWord& normalized) {
  return normalized.is_punctuation() && normalized.key != "," && normalized.shape != "-";
}

void AssignLexiconTags(const Lexicon& lexicon, WordType& type) {
  const NormalizedWord& normalized = type.normalized;
  const LexiconEntry& entry = lexicon.Find(normalized.key);
  type.dictionary_tags = type.is_proper_name && entry.dictionary_tags[1] != 0
                             ? entry.dictionary_tags[1]
                             : GetDictionaryTags(entry, normalized.is_capitalized());
  type.fixed_tags = GetOverrideTags(entry, normalized.is_capitalized());
  if (type.fixed_tags == 0 && normalized.is_punctuation()) type.fixed_tags = MakeTagSet(kPunct);
  if (type.fixed_tags == 0 && normalized.is_number()) type.fixed_tags = MakeTagSet(kNum);
}

}  // namespace

WordTypes CollectWordTypes(const Corpus& target, std::span<const uint8_t> observations,
                           const Lexicon& lexicon) {
  WordTypes result;
  auto& [types, type_index_by_token] = result;
  Vocabulary cased_keys;
  std::vector<int32_t> non_initial_types;  // [vocabulary]: each word's type inside a sentence.
  for (int32_t word = 0; word < target.vocabulary.size(); ++word) {
    NormalizedWord normalized = NormalizeWord(target.vocabulary[word]);
    non_initial_types.push_back(
        cased_keys.Add(normalized.key + (normalized.is_capitalized() ? 'A' : 'a')));
    if (cased_keys.size() > std::ssize(types))
      types.emplace_back().normalized = std::move(normalized);
  }
  std::vector<int32_t> initial_types;  // [vocabulary]: its type at the start of one.
  for (const int32_t type : non_initial_types) {
    const int32_t lowercase_type = cased_keys.Find(types[type].normalized.key + 'a');
    initial_types.push_back(lowercase_type >= 0 ? lowercase_type : type);
  }
  std::vector<bool> is_opener;
  is_opener.reserve(types.size());
  for (const WordType& type : types) is_opener.push_back(IsSentenceOpener(type.normalized));

  std::vector<float> non_initial_counts(types.size());
  for (size_t sentence = 0; sentence < target.size(); ++sentence) {
    bool is_initial = true;
    for (const int32_t word : target[sentence]) {
      const uint8_t observation = observations[type_index_by_token.size()];
      const int32_t id =
          type_index_by_token.emplace_back((is_initial ? initial_types : non_initial_types)[word]);
      non_initial_counts[id] += is_initial ? 0 : 1;
      is_initial = is_opener[id];
      ++types[id].count;
      if (observation == kNoObservation) continue;
      ++types[id].link_count;
      ++types[id].observation_counts[observation];
    }
  }
  for (size_t id = 0; id < types.size(); ++id) {
    types[id].is_proper_name =
        types[id].normalized.is_capitalized() && non_initial_counts[id] > types[id].count / 2;
    AssignLexiconTags(lexicon, types[id]);
  }
  return result;
}

}  // namespace wsdist::pos
