#pragma once

#include <string>
#include <string_view>

namespace wsdist::report {

// Describes how `predicted_mr` differs from `expected_mr`.
std::string FormatMrDiff(std::string_view expected_mr, std::string_view predicted_mr);

}  // namespace wsdist::report
