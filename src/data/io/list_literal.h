#pragma once

#include <optional>
#include <string_view>

#include "data/io/record.h"

namespace wsdist::data {

// Parses a list as JSON, Python or NumPy writes it into a table's cell, such as ['a', 'b'].
// Returns std::nullopt for any other text. The nodes' labels are unspecified.
std::optional<Cell> ParseListLiteral(std::string_view text);

}  // namespace wsdist::data
