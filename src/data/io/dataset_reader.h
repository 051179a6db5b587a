#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "data/io/line_reader.h"
#include "data/mr/mr.h"

namespace wsdist::data {

struct DatasetRow {
  Mr mr;
  // One line with collapsed whitespace, including any span annotations and placeholders. Empty in
  // a file of MRs only.
  std::string text;
  int64_t line = 0;                 // The row's first line, from 1.
  std::optional<size_t> id = {};    // Set if the first cell of a table's row is an integer.
  bool is_extra_reference = false;  // `text` is the second or a later text of its row in the file.
};

enum class RequiredFields : uint8_t {
  kPairs,    // Every row has a text.
  kMrs,      // Texts are optional.
  kTexts,    // MRs are not read, and texts may be empty.
  kOutputs,  // A system's texts, which may be empty, with the MRs if the file has them.
};

enum class SlotType : uint8_t {
  kScalar,  // Any type but kList, to be inferred.
  kCategorical,
  kBoolean,
  kOpen,
  kNumber,
  kList,
};
using SlotTypes = std::map<std::string, SlotType>;  // By lowercase slot name.

// The first five fields are the flags of the same names. A column is a case-insensitive name, or a
// number from 1.
struct ReadOptions {
  std::string mr_column = {};
  std::string text_column = {};
  std::string slot_columns = {};  // Comma-separated.
  bool skip_bad_rows = false;
  std::string input_format = {};  // Empty or "auto" detects the format.
  // The flags were given for several files. A column name then applies if this file has it. A
  // column number or a format applies if this file cannot be read without it.
  bool are_flags_shared = false;
  SlotTypes slot_types = {};  // Overrides type inference.
  // Optional. An InputError from it makes the row a bad row.
  std::function<void(const DatasetRow&)> validate_row = {};
};

struct BadRow {
  int64_t line = 0;
  std::string error_message;
};

// Streams the rows of a file in any format of docs/data.md. After the last row, throws one
// InputError if there was no good row, or if there was a bad one and `skip_bad_rows` is not set.
void ReadRows(const std::filesystem::path& file, RequiredFields required_fields,
              const std::function<void(DatasetRow)>& on_row, const ReadOptions& options = {});

}  // namespace wsdist::data
