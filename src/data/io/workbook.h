#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wsdist::data {

struct Worksheet {
  std::string name;
  bool is_hidden = false;
  // The displayed text of the non-empty cells, by row number from 1 and column index from 0.
  std::map<int64_t, std::map<size_t, std::string>> rows = {};
  std::map<int64_t, std::string> errors_by_row = {};  // For cells such as #N/A.
};

// Parses an .xlsx file. The cells of a vertical merge each get its value. Throws InputError.
std::vector<Worksheet> ParseWorkbook(std::string_view bytes);

}  // namespace wsdist::data
