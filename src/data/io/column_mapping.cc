#include "data/io/column_mapping.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/error.h"
#include "data/io/column_mapper.h"
#include "data/io/column_report.h"
#include "data/io/csv_fields.h"
#include "data/text/unicode.h"

namespace wsdist::data {

ColumnMapping ColumnMapper::Map() && {
  if (!mapping_.text) FindTextColumns();
  if (context_.required_fields == RequiredFields::kTexts) {
    if (!mapping_.text && !FindStructuredMr()) FindAnnotation();
    if (mapping_.text && GetType(*mapping_.text) == ContentType::kInlineSlots) FindAnnotation();
  } else if (FindRequestedSlots()) {
    if (!mapping_.mr) FindAnnotation();
  } else if (!FindNamedMr() && !FindStructuredMr() && !FindAnnotation()) {
    MapRemainingColumns();
  }
  if (mapping_.mr) mapping_.source_type = GetType(*mapping_.mr);
  if (reads_outputs_) RejectReferenceAsOutput();
  return std::move(mapping_);
}

bool ColumnMapper::FindRequestedSlots() {
  for (const std::string& name : SplitColumnList(flags_.slot_columns)) {
    if (const std::optional<size_t> requested = FindRequested(name, !reads_outputs_)) {
      mapping_.slots.append_range(FindColumns([&](size_t column) {
        return column == *requested ||
               (!keys_[column].empty() && keys_[column] == keys_[*requested]);
      }));
    } else if (FindNamedMr() || reads_outputs_ || (is_table_ && flags_.are_flags_shared)) {
      mapping_.slots.clear();  // The flag is meant for another file.
      return mapping_.mr.has_value();
    } else if (is_table_) {
      throw base::InputError(FormatMissingColumn("slot_columns", name));
    }
  }
  std::ranges::sort(mapping_.slots);
  return !mapping_.slots.empty() || (!flags_.slot_columns.empty() && !flags_.are_flags_shared);
}

bool ColumnMapper::FindNamedMr() {
  const std::vector<size_t> candidates = FindByRole({ColumnRole::kMr});
  const bool is_lenient = flags_.are_flags_shared || reads_outputs_;
  const size_t number = ParseColumnIndex(flags_.mr_column).value_or(keys_.size());
  const bool fits =
      candidates.size() != 1 && number < keys_.size() && GetType(number) == ContentType::kMrs;
  mapping_.mr = FindRequested(flags_.mr_column, !is_lenient || fits);
  if (mapping_.mr) return true;
  if (!flags_.mr_column.empty() && keys_.size() > 1 && !is_lenient)
    throw base::InputError(FormatMissingColumn("mr_column", flags_.mr_column));
  if (candidates.size() > 1)
    throw base::InputError(FormatAmbiguity(candidates[0], candidates[1], "MR", "mr_column"));
  if (!candidates.empty()) mapping_.mr = candidates.front();
  return mapping_.mr.has_value();
}

bool ColumnMapper::FindStructuredMr() {
  const std::vector<size_t> candidates = FindColumns([&](size_t column) {
    return column != mapping_.text && (GetType(column) == ContentType::kTriples ||
                                       GetType(column) == ContentType::kIntentTrees);
  });
  if (candidates.size() > 1)
    throw base::InputError(FormatAmbiguity(candidates[0], candidates[1], "MR", "mr_column"));
  if (!candidates.empty()) mapping_.mr = candidates.front();
  return mapping_.mr.has_value();
}

bool ColumnMapper::FindAnnotation() {
  const std::vector<size_t> intents = FindByRole({ColumnRole::kIntent});
  const std::vector<size_t> candidates = FindColumns([&](size_t column) {
    const ContentType type = GetType(column);
    if (std::ranges::contains(mapping_.slots, column)) return false;
    if (type == ContentType::kChunks) return !mapping_.text || reads_outputs_;
    if (type != ContentType::kInlineSlots) return type > ContentType::kTriples;
    return !intents.empty() || keys_[column].starts_with("annot") || keys_.size() == 1;
  });
  if (candidates.empty()) return false;
  mapping_.annotation = candidates.front();
  mapping_.source_type = GetType(candidates.front());
  if (!intents.empty() && !std::ranges::contains(mapping_.slots, intents.front()))
    mapping_.intent = intents.front();
  mapping_.annotated_text = mapping_.text;
  const std::vector<size_t> utterances = FindColumns([&](size_t column) {
    if (keys_[column] == "tokens") return mapping_.source_type == ContentType::kBioTags;
    return (!mapping_.text && roles_[column] == ColumnRole::kUtterance) ||
           (reads_outputs_ && !IsOutputName(keys_[column]) &&
            (roles_[column] == ColumnRole::kText || roles_[column] == ColumnRole::kGenericText));
  });
  if (!utterances.empty()) mapping_.annotated_text = utterances.front();
  if (!mapping_.text && !is_text_ambiguous_) mapping_.text = mapping_.annotated_text;
  return true;
}

void ColumnMapper::MapRemainingColumns() {
  if (is_text_ambiguous_) throw base::InputError(mapping_.missing_text_reason);
  const std::optional<size_t> review_reason = FindByName(kReviewColumnName);
  for (size_t column = 0; column < keys_.size(); ++column) {
    const ColumnRole role = roles_[column];
    const bool is_reference = role == ColumnRole::kText || role == ColumnRole::kReference ||
                              role == ColumnRole::kReferences ||
                              column == FindByName(flags_.text_column);
    if (column == mapping_.text || std::ranges::contains(mapping_.extra_texts, column) ||
        (reads_outputs_ && is_reference) || column == review_reason || column == mapping_.draft ||
        column == mapping_.approval) {
      continue;
    }
    // A JSON object without a text is an MR as it stands.
    const bool is_slot = role != ColumnRole::kBookkeeping || (!is_table_ && !mapping_.text) ||
                         (mapping_.draft && !keys_[column].empty());
    (is_slot ? mapping_.slots : mapping_.bookkeeping).push_back(column);
  }
  const auto mr = std::ranges::find_if(mapping_.slots, [&](size_t one) { return HoldsMrs(one); });
  mapping_.are_slots_inferred = mr == mapping_.slots.end() && !mapping_.is_review_sheet;
  if (mr == mapping_.slots.end()) return;
  mapping_.mr = *mr;
  mapping_.slots.clear();
  mapping_.bookkeeping.clear();
}

bool ColumnMapper::HoldsMrs(size_t column) const {
  const bool has_mr_name = roles_[column] == ColumnRole::kGenericMr;
  const bool is_alone = mapping_.slots.size() == 1 && (is_table_ || mapping_.text);
  if (GetType(column) == ContentType::kObjects) return has_mr_name && is_alone;
  if (GetType(column) != ContentType::kMrs) return false;
  if (has_mr_name || is_alone || !is_table_) return has_mr_name || is_alone;
  if (std::ranges::any_of(mapping_.slots, [&](size_t other) {
        return roles_[other] == ColumnRole::kGenericMr && GetType(other) == ContentType::kMrs;
      })) {
    return false;
  }
  throw base::InputError(std::format(
      "the column {} seems to hold whole MRs; name it with --mr_column, or name the slots with "
      "--slot_columns",
      QuoteForMessage(headers_[column].name)));
}

ColumnMapping InferColumnMapping(const std::vector<ColumnHeader>& headers,
                                 RecordContainer container, const ReadContext& context) {
  if (headers.size() > kMaxMrNodes)
    throw base::InputError(std::format("more than {} columns", kMaxMrNodes));
  ColumnMapping mapping = ColumnMapper(headers, container, context).Map();
  ReportColumns(headers, mapping, context);
  return mapping;
}

void CheckTextColumn(const ColumnMapping& mapping, const ReadContext& context) {
  if (mapping.text || mapping.has_embedded_text()) return;
  if (context.required_fields != RequiredFields::kMrs || mapping.annotation)
    throw base::InputError("texts are needed, but " + mapping.missing_text_reason);
}

}  // namespace wsdist::data
