#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/io/column_mapping.h"
#include "data/io/csv_fields.h"
#include "data/io/input_format.h"

// What the formats share whose rows are cells between separators.
namespace wsdist::data {

struct TableLayout {
  char separator = kNoSeparator;
  char quote = '"';
  size_t column_count = 1;  // Without the empty cells at the end of a row.
  int64_t header_line = 0;  // 0 if there is no header.
  std::vector<ColumnHeader> headers = {};
  ColumnMapping columns = {.mr = 0};
};

std::unique_ptr<FormatReader> MakeTableReader(TableLayout table, const ReadContext& context);

// Replaces `cell` with the nodes of `text`: none, one, or the items of a list literal.
void ParseCell(std::string_view text, const std::string& label, Cell& cell);

// Returns the number of `fields` up to the last one that is not blank.
size_t CountColumns(std::span<const CsvField> fields);

// Returns whether the field is one bare slot, and `separator` also separates slots.
bool IsPossibleMrFragment(const CsvField& field, char separator);

// A table's row, if one of its cells is an MR with at least `min_confidence`.
struct HeaderlessRow {
  char separator = kNoSeparator;
  size_t mr_column = 0;
  std::vector<CsvField> fields = {};
};
std::optional<HeaderlessRow> ParseHeaderlessRow(std::string_view line,
                                                std::span<const char> separators, char quote,
                                                MrConfidence min_confidence,
                                                const ReadOptions& options);

// Chooses the text among `fields`, the cells of a table's row on `line`, and reports the other
// columns. Throws LineError if the file lacks the texts that `context` requires.
TableLayout MakeHeaderlessLayout(std::span<const CsvField> fields, char separator,
                                 std::optional<size_t> mr_column, int64_t line,
                                 const ReadContext& context);

struct HeaderSearch {
  std::optional<TableLayout> table = {};  // Without its ColumnMapping.
  bool needs_more_lines = false;
};
// Finds the line that names a known column, or else one that has the shape of a header.
HeaderSearch FindHeader(const FilePrefix& prefix, std::span<const char> separators, char quote,
                        const ReadContext& context);

}  // namespace wsdist::data
