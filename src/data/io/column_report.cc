#include "data/io/column_report.h"

#include <algorithm>
#include <format>
#include <map>
#include <string>

#include "data/io/column_names.h"
#include "data/io/csv_fields.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

bool IsUsed(const ColumnMapping& mapping, size_t column) {
  return column == mapping.mr || column == mapping.text || column == mapping.intent ||
         column == mapping.annotation || column == mapping.annotated_text ||
         column == mapping.draft || column == mapping.approval ||
         std::ranges::contains(mapping.slots, column) ||
         std::ranges::contains(mapping.extra_texts, column);
}

std::string_view ExplainIgnoredColumn(const ColumnMapping& mapping, size_t column) {
  if (mapping.mr) return "neither the MR nor the text";
  if (std::ranges::contains(mapping.bookkeeping, column))
    return "unnamed, or named like an ID or a remark; --slot_columns can make it a slot";
  if (mapping.annotation)
    return "neither the text, the intent nor the slot annotations; --slot_columns can add it";
  return mapping.are_slots_inferred ? "references, not outputs" : "not in --slot_columns";
}

void AddUsedColumns(const std::vector<ColumnHeader>& headers, const ColumnMapping& mapping,
                    DatasetColumns& columns) {
  if (mapping.annotation || mapping.has_embedded_text()) return;
  for (size_t column = 0; column < headers.size() && columns.names.size() < kMaxMrNodes; ++column) {
    const std::string& name = headers[column].name;
    if (name.empty() || std::ranges::contains(columns.names, name)) continue;
    if (column == mapping.mr && !columns.mr_index) {
      columns.mr_index = columns.names.size();
    } else if (column == mapping.text && !columns.text_index) {
      columns.text_index = columns.names.size();
    } else if (!std::ranges::contains(mapping.slots, column)) {
      continue;
    }
    columns.names.push_back(name);
  }
}

}  // namespace

void ReportColumns(const std::vector<ColumnHeader>& headers, const ColumnMapping& mapping,
                   const ReadContext& context) {
  if (context.required_fields == RequiredFields::kTexts) return;
  DatasetLayout& layout = context.layout;
  AddUsedColumns(headers, mapping, layout.columns);
  const bool has_texts = mapping.text || mapping.has_embedded_text();
  std::map<std::string_view, std::string> names_by_reason;
  for (size_t column = 0; column < headers.size(); ++column) {
    const auto& [name, content_type] = headers[column];
    if (name == kReviewColumnName || (name.empty() && content_type == ContentType::kEmpty))
      continue;
    const bool is_used = IsUsed(mapping, column);
    const bool is_remark =
        !name.empty() && GetColumnRole(NormalizeColumnName(name)) == ColumnRole::kBookkeeping;
    if (content_type == ContentType::kSentences && !is_remark &&
        (!is_used || (!has_texts && mapping.are_slots_inferred))) {
      layout.has_unused_texts = true;
    }
    if (is_used) continue;
    std::string& names = names_by_reason[ExplainIgnoredColumn(mapping, column)];
    names += names.empty() ? "" : ", ";
    names += name.empty() ? std::format("column {}", column + 1) : QuoteForMessage(name);
  }
  for (const auto& [reason, names] : names_by_reason)
    context.AddNote(std::format("ignored {}: {}", names, reason));
  if (!has_texts && headers.size() > 1) layout.missing_text_reason = mapping.missing_text_reason;
}

}  // namespace wsdist::data
