#include "data/schema/slot_types.h"

#include <algorithm>
#include <utility>

#include "base/string_table.h"
#include "data/mr/slot_values.h"
#include "data/schema/schema_builder.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

// Such as 18, 4.50, £320 or 40 cm: one number, and at most a currency sign or a unit.
bool IsQuantity(std::string_view value) {
  const size_t first_digit = value.find_first_of("0123456789");
  if (first_digit == std::string::npos) return false;
  const std::string_view prefix = value.substr(0, first_digit);
  const size_t end = std::min(value.find_first_not_of("0123456789.,", first_digit), value.size());
  const std::string_view unit = TrimWhitespace(value.substr(end));
  return !HasAlphanumeric(prefix) && !unit.contains(' ') && !ContainsDigit(unit);
}

SlotType InferType(const SlotSummary& slot, bool is_open) {
  constexpr int64_t kMaxMrsPerRepetition = 10;
  int64_t boolean_count = 0;
  int64_t quantity_count = 0;
  for (const auto& [value, count] : slot.value_counts) {
    if (NormalizeBoolean(value)) boolean_count += count;
    if (IsQuantity(value)) quantity_count += count;
  }
  if (kMaxMrsPerRepetition * slot.repeated_mr_count >= slot.mr_count) return SlotType::kList;
  if (2 * boolean_count > slot.occurrence_count) return SlotType::kBoolean;
  if (!is_open) return SlotType::kCategorical;
  return 10 * quantity_count >= 9 * slot.occurrence_count ? SlotType::kNumber : SlotType::kOpen;
}

}  // namespace

void SlotTypeInferrer::AddRow(const DatasetRow& row, bool is_labeled) {
  constexpr size_t kMaxSampleSize = 400;
  RowSample& sample = is_labeled ? labeled_ : unlabeled_;
  if (sample.row_count++ % sample.stride != 0) return;
  if (sample.rows.size() == kMaxSampleSize) {
    for (size_t index = 1; index < kMaxSampleSize / 2; ++index)
      sample.rows[index] = std::move(sample.rows[2 * index]);
    sample.rows.resize(kMaxSampleSize / 2);
    sample.stride *= 2;
  }
  sample.rows.push_back(row);
}

std::vector<SlotType> SlotTypeInferrer::InferTypes(const FileSummary& summary,
                                                   const SlotTypes& declared_types) const {
  SchemaBuilder builder;
  base::StringTable mrs;
  base::StringTable texts;
  for (const DatasetRow& row : labeled_.rows) {
    builder.Add(row.mr);
    if (row.text.empty()) continue;
    mrs.Add(FormatMr(row.mr));
    texts.Add(row.text);
  }
  for (const DatasetRow& row : unlabeled_.rows) builder.Add(row.mr);
  const Schema schema = builder.Build(mrs, texts);
  std::vector<SlotType> types;
  for (const SlotSummary& slot : summary.slots) {
    const std::string label = ToLowercase(slot.label);
    const int32_t index = schema.FindSlot(slot.label);
    const auto column_type = summary.layout.slot_types.find(label);
    if (const auto declared = declared_types.find(label); declared != declared_types.end()) {
      types.push_back(declared->second);
    } else if (column_type != summary.layout.slot_types.end() &&
               column_type->second == SlotType::kList) {
      types.push_back(SlotType::kList);
    } else {
      types.push_back(InferType(slot, index >= 0 && schema[index].is_open_vocabulary));
    }
  }
  return types;
}

}  // namespace wsdist::data
