#include <algorithm>
#include <format>
#include <utility>

#include "base/error.h"
#include "data/io/column_names.h"
#include "data/io/table_layout.h"
#include "data/io/utterance.h"
#include "data/mr/mr_nodes.h"
#include "data/mr/span_markup.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

// Returns whether the fields are the pieces of one malformed slot list, such as `a[b], c`.
bool IsMalformedMr(std::string_view line, const HeaderlessRow& row) {
  const CsvField& mr = row.fields[row.mr_column];
  if (mr.quoted || row.separator == '\t' || IsIntentTree(mr.text) ||
      ParseMr(mr.text).syntax != MrSyntax::kSlots) {
    return false;
  }
  const std::string gap = {row.separator, ' '};
  if (IsPossibleMrFragment(mr, row.separator) &&
      (line.contains(mr.text + gap) || line.contains(gap + mr.text))) {
    return true;
  }
  return std::ranges::any_of(row.fields, [&](const CsvField& field) {
    return &field != &mr && !field.quoted && field.text.find_first_of("[]") != std::string::npos;
  });
}

// A span-annotated text may parse as a tree. It has words in nodes that have children, and another
// cell of the row has the same labels.
bool IsAnnotatedText(const CsvField& field, std::span<const CsvField> fields) {
  if (!field.text.starts_with('[') || IsIntentTree(field.text)) return false;
  const Mr tree = ParseMr(field.text);
  bool has_inner_words = false;
  ForEachNode(tree.roots, [&](const MrNode& node) {
    has_inner_words = has_inner_words || (!node.children.empty() && !node.value.empty());
  });
  return has_inner_words && std::ranges::any_of(fields, [&](const CsvField& other) {
           return &other != &field && HasSpanAnnotations(tree, CollapseWhitespace(other.text));
         });
}

std::optional<size_t> FindMrColumn(std::span<const CsvField> fields, MrConfidence min_confidence,
                                   const ReadOptions& options) {
  if (const auto column = ParseColumnIndex(options.mr_column); column && fields.size() > 1) {
    if (*column < fields.size() && EstimateMrConfidence(fields[*column].text) >= min_confidence)
      return column;
    if (!options.are_flags_shared) return std::nullopt;
  }
  for (size_t column = 0; column < fields.size(); ++column) {
    if (EstimateMrConfidence(fields[column].text) >= min_confidence &&
        !IsAnnotatedText(fields[column], fields)) {
      return column;
    }
  }
  return std::nullopt;
}

bool IsRowNumber(const CsvField& field) {
  return field.text.find_first_not_of("0123456789") == std::string::npos;
}

void FindTextColumn(std::span<const CsvField> fields, ColumnMapping& columns) {
  const Mr mr =
      columns.mr && !columns.has_embedded_text() ? ParseMr(fields[*columns.mr].text) : Mr();
  std::vector<size_t> candidates;
  std::vector<size_t> annotated_candidates;
  for (size_t column = 0; column < fields.size(); ++column) {
    if (column == columns.mr || IsRowNumber(fields[column])) continue;
    candidates.push_back(column);
    if (HasSpanAnnotations(mr, CollapseWhitespace(fields[column].text)))
      annotated_candidates.push_back(column);
  }
  if (candidates.size() == 1 || annotated_candidates.size() == 1) {
    columns.text = (annotated_candidates.empty() ? candidates : annotated_candidates).front();
  } else if (candidates.empty()) {
    columns.missing_text_reason = "this row has an MR and no text";
  } else {
    columns.missing_text_reason =
        "several cells could be the text; put quotes around a cell that contains the separator, or "
        "give the column's number with --text_column";
  }
}

}  // namespace

bool IsPossibleMrFragment(const CsvField& field, char separator) {
  if (field.quoted || (separator != ',' && separator != ';')) return false;
  return std::ranges::count(field.text, '[') == 1 && !field.text.starts_with('[') &&
         field.text.ends_with(']');
}

std::optional<HeaderlessRow> ParseHeaderlessRow(std::string_view line,
                                                std::span<const char> separators, char quote,
                                                MrConfidence min_confidence,
                                                const ReadOptions& options) {
  // A part of an MR is an MR too, so the right separator is the one that leaves the longest.
  std::optional<HeaderlessRow> best;
  size_t max_mr_size = 0;
  for (const char separator : separators) {
    HeaderlessRow row{separator};
    if (SplitCsvRow(line, separator, row.fields, quote) == SplitStatus::kTextAfterQuote ||
        (separator != kNoSeparator && row.fields.size() == 1) || row.fields.size() > kMaxMrNodes) {
      continue;
    }
    const std::optional<size_t> mr_column = FindMrColumn(row.fields, min_confidence, options);
    if (!mr_column) continue;
    row.mr_column = *mr_column;
    const std::string& mr = row.fields[*mr_column].text;
    if (mr.size() <= max_mr_size || IsMalformedMr(line, row)) continue;
    // A tree and its annotated text, with a tab between them, also parse as one tree.
    if (separator == '\t' && mr.starts_with('[')) return row;
    max_mr_size = mr.size();
    best = std::move(row);
  }
  return best;
}

TableLayout MakeHeaderlessLayout(std::span<const CsvField> fields, char separator,
                                 std::optional<size_t> mr_column, int64_t line,
                                 const ReadContext& context) {
  TableLayout table{
      .separator = separator, .column_count = CountColumns(fields), .columns = {.mr = mr_column}};
  ColumnMapping& columns = table.columns;
  if (mr_column && IsIntentTree(fields[*mr_column].text))
    columns.source_type = ContentType::kIntentTrees;
  FindTextColumn(fields, columns);
  const ReadOptions& options = context.options;
  if (const auto column = ParseColumnIndex(options.text_column);
      column && *column < fields.size() && column != mr_column &&
      !(options.are_flags_shared && columns.text)) {
    columns.text = column;
    table.column_count = fields.size();
    context.layout.uses_flags = true;
  }
  if (mr_column && mr_column == ParseColumnIndex(options.mr_column))
    context.layout.uses_flags = true;
  try {
    CheckTextColumn(columns, context);
  } catch (const base::InputError& error) {
    throw LineError(line, error.what());
  }
  for (size_t column = 0; column < fields.size(); ++column) {
    if (column == mr_column || column == columns.text || fields[column].text.empty()) continue;
    context.AddNote(std::format("ignored column {}: neither the MR nor the text", column + 1));
    if (IsRowNumber(fields[column])) continue;
    context.layout.has_unused_texts = true;
    if (!columns.text) context.layout.missing_text_reason = columns.missing_text_reason;
  }
  return table;
}

}  // namespace wsdist::data
