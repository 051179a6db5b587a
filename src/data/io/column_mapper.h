#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/io/column_mapping.h"
#include "data/io/column_names.h"

namespace wsdist::data {

// The implementation of InferColumnMapping.
class ColumnMapper {
 public:
  ColumnMapper(const std::vector<ColumnHeader>& headers, RecordContainer container,
               const ReadContext& context);
  ColumnMapping Map() &&;

 private:
  // Lookups and messages, in column_mapper.cc.
  ContentType GetType(size_t column) const;
  std::vector<size_t> FindColumns(const std::function<bool(size_t)>& predicate) const;
  std::vector<size_t> FindByRole(std::initializer_list<ColumnRole> roles) const;
  std::optional<size_t> FindByName(std::string_view name) const;
  std::optional<size_t> FindRequested(std::string_view flag_value, bool allows_number) const;
  std::string FormatMissingColumn(std::string_view flag, std::string_view value) const;
  std::string FormatAmbiguity(size_t first, size_t second, std::string_view role,
                              std::string_view flag) const;

  // The texts, in text_columns.cc.
  void MapReviewColumns();
  void FindTextColumns();
  void UseSharedTextNumber();
  // Also finds the further references of a row.
  std::vector<size_t> FindTextCandidates();
  void RejectReferenceAsOutput();

  // The source of the MRs, in column_mapping.cc.
  // Returns whether --slot_columns decides the source of the MRs.
  bool FindRequestedSlots();
  bool FindNamedMr();
  bool FindStructuredMr();
  bool FindAnnotation();
  void MapRemainingColumns();
  bool HoldsMrs(size_t column) const;

  const std::vector<ColumnHeader>& headers_;
  bool is_table_;
  const ReadContext& context_;
  bool reads_outputs_;
  ReadOptions flags_;  // None for a review sheet.
  std::vector<std::string> keys_;
  std::vector<ColumnRole> roles_;
  ColumnMapping mapping_;
  bool is_text_requested_ = false;
  bool is_text_ambiguous_ = false;
};

}  // namespace wsdist::data
