#include "data/io/dataset_reader.h"

#include <format>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "data/io/dataset_layout.h"
#include "data/io/line_reader.h"
#include "data/io/row_parser.h"

namespace wsdist::data {

DatasetLayout ReadRowsAndLayout(const std::filesystem::path& file, RequiredFields required_fields,
                                const std::function<void(DatasetRow)>& on_row,
                                const ReadOptions& options) {
  constexpr int64_t kMaxErrorsShown = 5;
  LineReader lines(file);
  int64_t good_count = 0;
  int64_t bad_count = 0;
  std::string errors;
  const auto count_row = [&](DatasetRow row) {
    ++good_count;
    on_row(std::move(row));
  };
  const auto count_bad_row = [&](const BadRow& row) {
    if (++bad_count > kMaxErrorsShown) return;
    errors +=
        (bad_count > 1 ? "\n" : "") + FormatLineError(lines.name(), row.line, row.error_message);
  };
  RowParser parser(lines, required_fields, options, RowParser::Mode::kDataset,
                   {count_row, count_bad_row});
  parser.ParseAll();
  if (bad_count > kMaxErrorsShown) {
    errors += std::format("\nand {} more bad rows, which `wsdist check` lists",
                          bad_count - kMaxErrorsShown);
  }
  if (bad_count > 0 && good_count == 0) throw base::InputError(errors);
  if (bad_count > 0 && !options.skip_bad_rows)
    throw base::InputError(errors + "\ncorrect them, or skip them with --skip_bad_rows");
  if (good_count == 0) throw base::InputError(FormatNoRowsError(lines.name(), parser.layout()));
  if (const std::string error = parser.slot_column_validator().GetAmbiguityError();
      required_fields == RequiredFields::kPairs && !error.empty()) {
    throw base::InputError(std::format("{}: {}", lines.name(), error));
  }
  if (bad_count > 0) {
    base::LogWarning(
        std::format("skipped {} of {} rows:\n{}", bad_count, bad_count + good_count, errors));
  }
  for (const std::string& note : parser.layout().notes)
    base::LogInfo(std::format("{}: {}", lines.name(), note));
  return parser.layout();
}

void ReadRows(const std::filesystem::path& file, RequiredFields required_fields,
              const std::function<void(DatasetRow)>& on_row, const ReadOptions& options) {
  ReadRowsAndLayout(file, required_fields, on_row, options);
}

DatasetColumns ReadDatasetColumns(const std::filesystem::path& file, const ReadOptions& options) {
  LineReader lines(file);
  RowParser parser(lines, RequiredFields::kPairs, options, RowParser::Mode::kStream,
                   {[](const DatasetRow& /*row*/) {}, [](const BadRow& /*row*/) {}});
  parser.ParseAll();
  return parser.layout().columns;
}

}  // namespace wsdist::data
