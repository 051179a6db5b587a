#include "pos/io/table_row.h"

#include <algorithm>
#include <array>

#include "data/io/csv_fields.h"
#include "data/text/unicode.h"
#include "pos/io/string_split.h"

namespace wsdist::pos {

bool IsEmptyRow(std::string_view line) {
  return line.find_first_not_of(" \t,;") == std::string_view::npos;
}

std::vector<std::string> SplitTableRow(std::string_view line) {
  std::vector<std::string_view> fields;
  SplitAt(line, '\t', fields);
  std::vector<data::CsvField> csv_fields;
  const auto try_split = [&](char separator) {
    return data::SplitCsvRow(line, separator, csv_fields) == data::SplitStatus::kOk &&
           csv_fields.size() > 1 && !csv_fields[0].text.empty();
  };
  if (fields.size() > 1 ? line.starts_with('"') && try_split('\t') && csv_fields[0].quoted
                        : try_split(';') || try_split(',')) {
    fields.clear();
    for (const data::CsvField& field : csv_fields) fields.push_back(field.text);
  } else if (fields.size() == 1) {
    SplitAtSpaces(line, fields);
  }
  std::vector<std::string> row;
  for (const std::string_view field : fields) {
    if (!data::TrimWhitespace(field).empty()) row.emplace_back(data::TrimWhitespace(field));
  }
  return row;
}

bool IsHeaderRow(const std::vector<std::string>& row) {
  constexpr auto kTagColumnNames = std::to_array<std::string_view>({"tag", "tags", "pos", "upos"});
  return row.size() == 2 && std::ranges::contains(kTagColumnNames, data::ToLowercase(row[1]));
}

}  // namespace wsdist::pos
