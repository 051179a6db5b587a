#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/io/dataset_reader.h"

namespace wsdist::data {

// The further columns of a review sheet. The last is followed by the name of the text column.
inline constexpr std::string_view kReviewApprovalColumnName = "draft approved";
inline constexpr std::string_view kReviewDraftColumnPrefix = "draft of ";
// Joins the items of a list in one cell.
inline constexpr std::string_view kListItemSeparator = " | ";

// The columns of a table, or the keys of JSON rows, that were used.
struct DatasetColumns {
  // As written, in the file's order. Empty if the format has no header, or if the MRs were derived
  // from annotations. A slot's label equals its column's name, ignoring case.
  std::vector<std::string> names;
  std::optional<size_t> mr_index;  // If unset, every column but the text is a slot.
  std::optional<size_t> text_index;

  std::string GetTextName() const { return text_index ? names[*text_index] : ""; }
};

// How a file was read.
struct DatasetLayout {
  std::string format;  // A description for the user.
  DatasetColumns columns;
  // ReadOptions::slot_types, and kList or kScalar for each other slot column. Pass it to the
  // readers of a run's other files, so that all of them split the same columns.
  SlotTypes slot_types;
  std::vector<std::string> notes;  // One for each ignored part of the file, with the reason.
  std::string missing_text_reason;
  bool has_unused_texts = false;  // A column that may hold the texts was not read as texts.
  bool has_slot_columns = false;
  bool uses_flags = false;  // A column flag or --input_format applied to this file.
};

// As ReadRows.
DatasetLayout ReadRowsAndLayout(const std::filesystem::path& file, RequiredFields required_fields,
                                const std::function<void(DatasetRow)>& on_row,
                                const ReadOptions& options = {});

// Reads a labeled file without logging. Throws InputError for an error of the whole file.
DatasetColumns ReadDatasetColumns(const std::filesystem::path& file, const ReadOptions& options);

}  // namespace wsdist::data
