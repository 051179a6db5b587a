#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/io/dataset_reader.h"
#include "data/test_helpers.h"

namespace wsdist::data {

inline std::vector<DatasetRow> ReadAllRows(const std::filesystem::path& file,
                                           RequiredFields required_fields = RequiredFields::kPairs,
                                           const ReadOptions& options = {}) {
  std::vector<DatasetRow> rows;
  ReadRows(file, required_fields, [&](DatasetRow row) { rows.push_back(std::move(row)); }, options);
  return rows;
}

// Returns "MR=text" for each row.
inline std::vector<std::string> ReadContents(
    std::string_view contents, RequiredFields required_fields = RequiredFields::kPairs,
    const ReadOptions& options = {}) {
  std::vector<std::string> rows;
  for (const DatasetRow& row :
       ReadAllRows(TemporaryFile(contents).path(), required_fields, options)) {
    rows.push_back(FormatMr(row.mr) + '=' + row.text);
  }
  return rows;
}

inline std::string CaptureReadError(std::string_view contents,
                                    RequiredFields required_fields = RequiredFields::kPairs,
                                    const ReadOptions& options = {}) {
  return CaptureInputError([&] { ReadContents(contents, required_fields, options); });
}

}  // namespace wsdist::data
