#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "eval/scores.h"

// A text may have span annotations, and may have placeholders for values. A placeholder is a node's
// label that starts and ends with an underscore, such as __ARG_CITY__.
namespace wsdist::eval {

// `text` has no span annotations. A label's several values are used in rotation.
std::string FillPlaceholders(const data::Mr& mr, std::string_view text);

// Fills the outputs' placeholders if the references have none. Throws InputError where the two
// differ in a way that cannot be undone exactly. Neither has span annotations.
void MatchPlaceholders(const TestSet& test, std::vector<std::string>& outputs);

}  // namespace wsdist::eval
