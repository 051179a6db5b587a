#pragma once

#include <cstdint>

#include "pos/io/corpus.h"
#include "pos/tagger/lexicon.h"
#include "pos/tagger/weights.h"

namespace wsdist::pos {

// Whether an update subtracts the wrong tag's features once, or once per allowed tag.
enum class UpdateRule { kOnce, kForEach };

// The history-based model with ambiguous learning (Wisniewski et al. 2014): an averaged perceptron
// that tags from left to right, and updates unless an allowed tag wins by a margin. With one tag in
// each set, this is the supervised HBSL.
Weights TrainHbal(const Corpus& corpus, const Lexicon& lexicon, UpdateRule update_rule,
                  uint64_t seed);

}  // namespace wsdist::pos
