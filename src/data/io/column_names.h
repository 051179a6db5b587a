#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/io/dataset_reader.h"

// The names of a table's columns and of JSON keys.
namespace wsdist::data {

// The generic roles apply only if no column has the specific role.
enum class ColumnRole : uint8_t {
  kNone,
  kMr,
  kGenericMr,  // If it holds MRs.
  kText,
  kReference,  // As kText, but not a system's output if there is an alternative.
  kGenericText,
  kReferences,  // Plural or numbered: further texts of the row.
  kUtterance,   // The text, beside slot annotations.
  kIntent,
  kBookkeeping,  // Row numbers and remarks.
};

// Returns a key that is equal for "Human reference" and "human_reference".
std::string NormalizeColumnName(std::string_view name);
// These take a key.
ColumnRole GetColumnRole(std::string_view key);
bool IsOutputName(std::string_view key);
bool IsEntityListName(std::string_view key);

// How strongly a cell marks its line as a header.
enum class HeaderMatch : uint8_t { kNone, kGenericText, kText, kMr, kExplicit };
HeaderMatch MatchHeaderName(std::string_view name, RequiredFields required_fields,
                            const ReadOptions& options);

// Splits ReadOptions::slot_columns.
std::vector<std::string> SplitColumnList(std::string_view list);
std::optional<size_t> ParseUnsignedInteger(std::string_view text);
// Returns the index from 0, if `flag_value` is a number from 1.
std::optional<size_t> ParseColumnIndex(std::string_view flag_value);

}  // namespace wsdist::data
