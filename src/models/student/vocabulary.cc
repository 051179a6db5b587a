#include "models/student/vocabulary.h"

#include <algorithm>

namespace wsdist::models {
namespace {

std::vector<std::string> SelectMostFrequent(const WordCounts& counts) {
  constexpr size_t kMaxWordCount = 8000;
  std::vector<std::pair<double, std::string>> ranked;
  for (const auto& [word, count] : counts) {
    if (count >= 1) ranked.emplace_back(-count, word);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), kMaxWordCount));
  std::vector<std::string> words;
  words.reserve(ranked.size());
  for (auto& [count, word] : ranked) words.push_back(std::move(word));
  return words;
}

}  // namespace

Vocabulary::Vocabulary(std::vector<std::string> words) : words_(std::move(words)) {
  for (int32_t id = 0; id < size(); ++id) ids_[words_[id]] = id;
}

Vocabulary::Vocabulary(const WordCounts& counts) : Vocabulary(SelectMostFrequent(counts)) {}

int32_t Vocabulary::Find(const std::string& word) const {
  const auto entry = ids_.find(word);
  return entry == ids_.end() ? -1 : entry->second;
}

}  // namespace wsdist::models
