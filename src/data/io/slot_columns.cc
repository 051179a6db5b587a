#include "data/io/slot_columns.h"

#include <algorithm>
#include <format>

#include "data/text/match_key.h"
#include "data/text/unicode.h"

namespace wsdist::data {

void SlotColumnValidator::Add(const DatasetRow& row, const std::vector<MrNode>& ignored_fields) {
  constexpr int64_t kSampleSize = 200;
  if (row.text.empty() || ++row_count_ > kSampleSize) return;
  const std::string text = MakeMatchKey(row.text);
  for (const MrNode& cell : ignored_fields) RecordField(cell, true, text);
  for (const MrNode& cell : row.mr.roots) RecordField(cell, false, text);
}

void SlotColumnValidator::RecordField(const MrNode& cell, bool is_ignored,
                                      const std::string& text) {
  auto column = std::ranges::find(columns_, cell.label, &ColumnStatistics::name);
  if (column == columns_.end()) {
    if (columns_.size() == kMaxMrNodes) return;
    column = columns_.insert(column, {cell.label, is_ignored});
  }
  const std::string value = MakeMatchKey(cell.value);
  if (value.empty()) return;
  ++column->non_empty_count;
  ++column->value_counts[value];
  if (text.contains(value)) ++column->mentioned_count;
}

bool SlotColumnValidator::ColumnStatistics::IsMisclassified() const {
  if (is_ignored) return mentioned_count >= 3 && 2 * mentioned_count > non_empty_count;
  // A row number occurs in some texts by chance.
  return non_empty_count >= 10 && std::ssize(value_counts) == non_empty_count &&
         10 * mentioned_count <= non_empty_count;
}

std::string SlotColumnValidator::GetAmbiguityError() const {
  const auto misclassified = std::ranges::find_if(columns_, &ColumnStatistics::IsMisclassified);
  if (misclassified == columns_.end()) return "";
  std::string likely_slots;
  for (const ColumnStatistics& column : columns_) {
    if (column.is_ignored == column.IsMisclassified())
      likely_slots += (likely_slots.empty() ? "" : ",") + column.name;
  }
  return std::format(
      "the column {} {}; name the slots with --slot_columns, which are likely {}",
      QuoteForMessage(misclassified->name),
      misclassified->is_ignored
          ? "is not named like a slot, but the texts contain its values"
          : "may be no slot, since its values all differ and the texts don't contain them",
      likely_slots.empty() ? "none" : likely_slots);
}

}  // namespace wsdist::data
