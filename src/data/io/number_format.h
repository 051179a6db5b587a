#pragma once

#include <string>
#include <string_view>

namespace wsdist::data {

// Returns the code of a number format that ECMA-376 predefines, or "General". Dates whose format
// depends on the locale are ISO 8601.
std::string_view GetBuiltinNumberFormat(int format_id);

// Formats `number` as a spreadsheet displays it with `format_code`, such as `"£"#,##0.00`, `0%` or
// `d mmm yyyy`. Fractions, exponents and digit masks are formatted as General.
std::string FormatSpreadsheetNumber(double number, std::string_view format_code,
                                    bool is_1904_epoch);

}  // namespace wsdist::data
