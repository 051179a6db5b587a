#pragma once

#include <string>
#include <string_view>
#include <vector>

// Rows of the tables that list words and their tags: dictionaries and two-column treebanks.
namespace wsdist::pos {

// Returns whether `line` has only separators, as a spreadsheet saves an empty row.
bool IsEmptyRow(std::string_view line);

// Returns the non-empty fields, split at tabs, semicolons, commas or spaces. The first of these
// separators that occurs is used, since a word may contain the later ones.
std::vector<std::string> SplitTableRow(std::string_view line);

// Returns whether `row` is a header such as `word,tag`.
bool IsHeaderRow(const std::vector<std::string>& row);

}  // namespace wsdist::pos
