#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wsdist::data {

// As a separator: the row is one cell.
inline constexpr char kNoSeparator = '\0';

// As a separator: the row is `acts & text`. An ampersand may also occur in either cell.
inline constexpr char kActTextSeparator = '&';

struct CsvField {
  std::string text;  // Trimmed, unless it was quoted.
  bool quoted = false;
};

enum class SplitStatus {
  kOk,
  kUnterminatedQuote,  // The row ends inside its last cell's quotes.
  kTextAfterQuote,     // Something other than the separator follows a cell's closing quote.
};

// Splits a row as RFC 4180 does, and allows spaces around quoted cells. TSV is often written
// without quoting, so there a cell such as `"Foo" is a pub` is literal. If `quote` is an
// apostrophe, it closes a cell only before a separator.
SplitStatus SplitCsvRow(std::string_view row, char separator, std::vector<CsvField>& fields,
                        char quote = '"');

// The header that marks a table as written by `wsdist review`, with EscapeCsvField.
inline constexpr std::string_view kReviewColumnName = "why chosen";

// Returns a quoted CSV cell, with an apostrophe before what a spreadsheet would read as a formula.
std::string EscapeCsvField(std::string_view text);
// Removes such an apostrophe.
std::string_view UnescapeCsvField(std::string_view cell);

}  // namespace wsdist::data
