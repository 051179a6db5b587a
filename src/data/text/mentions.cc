#include "data/text/mentions.h"

#include <algorithm>

namespace wsdist::data {

std::vector<std::string> NormalizeWords(const std::vector<Word>& words) {
  std::vector<std::string> normalized;
  normalized.reserve(words.size());
  for (const Word& word : words) normalized.push_back(NormalizeForMatching(word.text));
  return normalized;
}

std::vector<Mention> FindMentions(std::span<const std::string> normalized_words,
                                  const std::vector<std::string_view>& values) {
  struct SearchPattern {
    std::vector<std::string> phrase;
    int32_t node_index;
    int32_t match_count = 0;
  };
  std::vector<SearchPattern> patterns;
  for (int32_t i = 0; i < std::ssize(values); ++i) {
    std::vector<std::string> phrase = NormalizeWords(SplitWords(values[i]));
    if (!phrase.empty()) patterns.push_back({std::move(phrase), i});
  }
  std::vector<Mention> mentions;
  for (int32_t begin = 0; begin < std::ssize(normalized_words);) {
    SearchPattern* best = nullptr;
    for (SearchPattern& pattern : patterns) {
      if (begin + pattern.phrase.size() > normalized_words.size() ||
          !std::equal(pattern.phrase.begin(), pattern.phrase.end(),
                      normalized_words.begin() + begin)) {
        continue;
      }
      if (best == nullptr || std::pair(pattern.phrase.size(), -pattern.match_count) >
                                 std::pair(best->phrase.size(), -best->match_count)) {
        best = &pattern;
      }
    }
    if (best == nullptr) {
      ++begin;
      continue;
    }
    ++best->match_count;
    mentions.push_back(
        {best->node_index, begin, begin + static_cast<int32_t>(best->phrase.size())});
    begin = mentions.back().end;
  }
  return mentions;
}

}  // namespace wsdist::data
