#pragma once

#include <cstddef>
#include <string_view>

#include "data/mr/mr.h"

namespace wsdist::data {

// The student's limit on one text, and on all the values of one MR together, in the tokens of
// SplitWords. The memory of attention is quadratic in it.
inline constexpr size_t kMaxTokenCount = 1024;

// Throws InputError, without a location, if `text` or the values of `mr` exceed kMaxTokenCount.
// Either may be empty. Takes linear time.
void CheckTokenLimit(const Mr& mr, std::string_view text);

}  // namespace wsdist::data
