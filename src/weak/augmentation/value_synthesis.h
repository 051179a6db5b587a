#pragma once

#include <span>
#include <string>

#include "base/random.h"
#include "data/schema/schema.h"
#include "data/text/word_tokenizer.h"

namespace wsdist::weak {

// Returns a synthetic value with the shape of the slot's known values, so that the NLU head learns
// to find values by their context. Names also gain and lose words, some of them from `text`.
std::string SynthesizeValue(const data::Slot& slot, std::span<const data::Word> text,
                            base::Random& random);

}  // namespace wsdist::weak
