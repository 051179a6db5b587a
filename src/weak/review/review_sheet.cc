#include "weak/review/review_sheet.h"

#include <algorithm>
#include <vector>

#include "data/io/csv_fields.h"
#include "data/text/unicode.h"

namespace wsdist::weak {
namespace {

// Returns names.size() if no column has that name.
size_t FindColumnIndex(const data::DatasetColumns& columns, const std::string& label) {
  return std::ranges::find(columns.names, data::ToLowercase(label), data::ToLowercase) -
         columns.names.begin();
}

data::DatasetColumns FitColumnsToRows(data::DatasetColumns columns,
                                      std::span<const ReviewRow> rows) {
  data::DatasetColumns default_columns{{"mr", "text"}, 0, 1};
  if (!columns.text_index) return default_columns;
  if (columns.mr_index) return columns;
  for (const ReviewRow& row : rows) {
    for (const data::MrNode& node : row.mr.roots) {
      const size_t index = FindColumnIndex(columns, node.label);
      if (!node.children.empty() || node.value.empty() || index == columns.text_index)
        return default_columns;
      if (index == columns.names.size()) columns.names.push_back(node.label);
    }
  }
  return columns;
}

std::vector<std::string> BuildCells(const data::DatasetColumns& columns, const ReviewRow& row) {
  std::vector<std::string> cells(columns.names.size());
  cells[*columns.text_index] = row.draft;
  if (columns.mr_index) {
    cells[*columns.mr_index] = data::FormatMr(row.mr);
  } else {
    for (const data::MrNode& node : row.mr.roots) {
      std::string& cell = cells[FindColumnIndex(columns, node.label)];
      cell.append(cell.empty() ? "" : data::kListItemSeparator).append(node.value);
    }
  }
  cells.insert(cells.end(), {row.reason, "", row.draft});
  return cells;
}

// Quotes only the cells that need it, as a spreadsheet does.
std::string FormatCsvLine(std::span<const std::string> cells) {
  std::string line;
  for (const std::string& cell : cells) {
    const std::string quoted = data::EscapeCsvField(cell);
    const bool needs_quotes =
        quoted != '"' + cell + '"' || cell.find_first_of(",;|\t\r\n") != std::string::npos;
    line.append(needs_quotes ? quoted : cell).push_back(',');
  }
  line.pop_back();
  return line + "\r\n";
}

}  // namespace

std::string FormatReviewSheet(const data::DatasetColumns& columns,
                              std::span<const ReviewRow> rows) {
  const data::DatasetColumns sheet_columns = FitColumnsToRows(columns, rows);
  std::vector<std::string> header = sheet_columns.names;
  header.emplace_back(data::kReviewColumnName);
  header.emplace_back(data::kReviewApprovalColumnName);
  header.push_back(std::string(data::kReviewDraftColumnPrefix) +
                   sheet_columns.names[*sheet_columns.text_index]);
  // Excel needs the byte order mark to detect UTF-8.
  std::string sheet = "\uFEFF" + FormatCsvLine(header);
  for (const ReviewRow& row : rows) sheet += FormatCsvLine(BuildCells(sheet_columns, row));
  return sheet;
}

}  // namespace wsdist::weak
