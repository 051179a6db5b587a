#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "data/io/cell_content.h"
#include "data/io/column_mapping.h"
#include "data/io/input_format.h"
#include "data/io/json_splitter.h"

namespace wsdist::data {

// Reads the rows of the JSON formats: an object, an array of an MR and its text, or a string. The
// first rows are buffered, to infer what each key holds.
class JsonRowReader {
 public:
  explicit JsonRowReader(const ReadContext& context) : context_(context) {}

  // `intent` is for a row that is listed under its intent's name.
  void AddRow(JsonValue row, std::string intent = "");
  void Flush();

 private:
  void Observe(const std::string& json);
  void EmitRow(const JsonValue& row, const std::string& intent);
  Record ReadArray(MrNode array);
  Record ReadObject(MrNode object);

  const ReadContext& context_;
  size_t row_count_ = 0;
  std::vector<std::pair<JsonValue, std::string>> sample_;
  std::map<std::string, ContentTally> tallies_;   // By key.
  std::vector<ColumnHeader> annotation_headers_;  // Also for the rows that lack these keys.
  std::optional<std::vector<ColumnHeader>> mapped_headers_;
  ColumnMapping mapping_;  // Of `mapped_headers_`.
  // The MR's key in the first object, or "" if it had none. The other objects must agree.
  std::optional<std::string> mr_key_;
};

}  // namespace wsdist::data
