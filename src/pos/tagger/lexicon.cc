#include "pos/tagger/lexicon.h"

namespace wsdist::pos {
namespace {

constexpr size_t kMinMatchLength = 4;  // Characters of a stem or a compound's head.
constexpr int kMaxEndingLength = 2;    // Characters that a lemma may have past its stem.
constexpr size_t kMaxKeyBytes = 100;   // A longer token is not an inflection or a compound.

std::string_view RemoveLastCharacter(std::string_view word) {
  return word.substr(0, word.size() - GetSuffix(word, 1).size());
}

}  // namespace

LexiconEntry& Lexicon::Add(std::string_view key) {
  const int32_t id = keys_.Add(key);
  entries_.resize(keys_.size());
  return entries_[id];
}

const LexiconEntry& Lexicon::Find(std::string_view key) const {
  static constexpr LexiconEntry kUnknownEntry;
  const int32_t id = keys_.Find(key);
  return id < 0 ? kUnknownEntry : entries_[id];
}

void Lexicon::IndexStems() {
  stems_.clear();
  for (int32_t id = 0; id < keys_.size(); ++id) {
    const TagSet tags = GetDictionaryTags(entries_[id], true);
    if (tags == 0) continue;
    std::string_view stem = keys_[id];
    for (int ending_length = 0;
         ending_length <= kMaxEndingLength && CountCharacters(stem) >= kMinMatchLength;
         ++ending_length) {
      stems_[HashString(stem)] |= tags;
      stem = RemoveLastCharacter(stem);
    }
  }
}

Lexicon::AffixMatch Lexicon::FindStemMatch(std::string_view key) const {
  if (stems_.empty() || key.size() > kMaxKeyBytes) return {};
  for (std::string_view stem = key; stem.size() >= kMinMatchLength;
       stem = RemoveLastCharacter(stem)) {
    const auto match = stems_.find(HashString(stem));
    if (match != stems_.end()) return {match->second, key.substr(stem.size())};
  }
  return {};
}

Lexicon::AffixMatch Lexicon::FindHeadMatch(std::string_view key) const {
  if (stems_.empty() || key.size() > kMaxKeyBytes) return {};
  for (size_t length = CountCharacters(key); length-- > kMinMatchLength;) {
    const std::string_view head = GetSuffix(key, length);
    const TagSet tags = GetDictionaryTags(Find(head), true);
    if (tags != 0) return {tags, key.substr(0, key.size() - head.size())};
  }
  return {};
}

}  // namespace wsdist::pos
