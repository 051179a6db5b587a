#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace wsdist::models {

using WordCounts = std::unordered_map<std::string, double>;

// Maps words to consecutive IDs from 0.
class Vocabulary {
 public:
  explicit Vocabulary(std::vector<std::string> words);
  // Keeps the most frequent words with a count of at least 1, in descending order of count.
  explicit Vocabulary(const WordCounts& counts);

  // Returns the ID of `word`, or -1 if it is out of vocabulary.
  int32_t Find(const std::string& word) const;
  const std::vector<std::string>& words() const { return words_; }
  int32_t size() const { return static_cast<int32_t>(words_.size()); }

 private:
  std::vector<std::string> words_;
  std::unordered_map<std::string, int32_t> ids_;
};

}  // namespace wsdist::models
