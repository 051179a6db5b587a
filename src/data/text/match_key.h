#pragma once

#include <string>
#include <string_view>

namespace wsdist::data {

// Returns the words of `text` without case, accents or punctuation, each with a space on both
// sides, or "" if it has none. One text contains another verbatim if its key contains the other's
// key.
std::string MakeMatchKey(std::string_view text);

}  // namespace wsdist::data
