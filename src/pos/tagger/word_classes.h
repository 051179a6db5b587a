#pragma once

#include <cstdint>
#include <vector>

#include "pos/io/corpus.h"

namespace wsdist::pos {

// Returns a positive class for each word of the vocabulary, or 0 for a rare word. The exchange
// algorithm (Kneser and Ney 1993) moves each word to the class that maximizes the likelihood of the
// class bigrams.
std::vector<uint16_t> ClusterWords(const Corpus& corpus);

}  // namespace wsdist::pos
