#include "data/io/column_mapper.h"

#include <algorithm>
#include <format>

#include "data/io/csv_fields.h"
#include "data/text/unicode.h"

namespace wsdist::data {

ColumnMapper::ColumnMapper(const std::vector<ColumnHeader>& headers, RecordContainer container,
                           const ReadContext& context)
    : headers_(headers),
      is_table_(container == RecordContainer::kTable),
      context_(context),
      reads_outputs_(context.required_fields == RequiredFields::kOutputs) {
  for (const ColumnHeader& header : headers)
    roles_.push_back(GetColumnRole(keys_.emplace_back(NormalizeColumnName(header.name))));
  mapping_.is_review_sheet = is_table_ && FindByName(kReviewColumnName);
  if (mapping_.is_review_sheet) {
    MapReviewColumns();
  } else {
    flags_ = context.options;
  }
}

ContentType ColumnMapper::GetType(size_t column) const { return headers_[column].content_type; }

std::vector<size_t> ColumnMapper::FindColumns(const std::function<bool(size_t)>& predicate) const {
  std::vector<size_t> columns;
  for (size_t column = 0; column < keys_.size(); ++column) {
    if (predicate(column)) columns.push_back(column);
  }
  return columns;
}

std::vector<size_t> ColumnMapper::FindByRole(std::initializer_list<ColumnRole> roles) const {
  return FindColumns([&](size_t column) { return std::ranges::contains(roles, roles_[column]); });
}

std::optional<size_t> ColumnMapper::FindByName(std::string_view name) const {
  const auto key = std::ranges::find(keys_, NormalizeColumnName(name));
  if (name.empty() || key == keys_.end()) return std::nullopt;
  return key - keys_.begin();
}

std::optional<size_t> ColumnMapper::FindRequested(std::string_view flag_value,
                                                  bool allows_number) const {
  std::optional<size_t> column = FindByName(flag_value);
  if (!column && allows_number && is_table_) column = ParseColumnIndex(flag_value);
  if (!column || *column >= keys_.size()) return std::nullopt;
  context_.layout.uses_flags = true;
  return column;
}

std::string ColumnMapper::FormatMissingColumn(std::string_view flag, std::string_view value) const {
  return std::format("no {} is named {}, as --{} asks", is_table_ ? "column" : "key",
                     QuoteForMessage(value), flag);
}

std::string ColumnMapper::FormatAmbiguity(size_t first, size_t second, std::string_view role,
                                          std::string_view flag) const {
  return std::format("both {} and {} could be the {}; choose with --{}",
                     QuoteForMessage(headers_[first].name), QuoteForMessage(headers_[second].name),
                     role, flag);
}

}  // namespace wsdist::data
