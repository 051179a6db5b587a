#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/text/word_tokenizer.h"

namespace wsdist::data {

std::vector<std::string> NormalizeWords(const std::vector<Word>& words);

// Words [begin, end) equal values[node_index], ignoring case and accents.
struct Mention {
  int32_t node_index = 0;
  int32_t begin = 0;
  int32_t end = 0;
};

// Returns non-overlapping mentions in text order. A longer value has priority, and equal values are
// matched in rotation.
std::vector<Mention> FindMentions(std::span<const std::string> normalized_words,
                                  const std::vector<std::string_view>& values);

}  // namespace wsdist::data
