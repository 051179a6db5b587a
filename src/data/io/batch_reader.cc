#include "data/io/batch_reader.h"

#include <format>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "data/io/line_reader.h"
#include "data/io/row_parser.h"

namespace wsdist::data {
namespace {

void ReadBatches(const std::filesystem::path& file, RequiredFields required_fields,
                 const ReadOptions& options, size_t batch_size,
                 const std::function<void(std::vector<DatasetRow>)>& on_batch) {
  LineReader lines(file, LineReader::BufferingMode::kInteractive);
  std::vector<DatasetRow> batch;
  const auto flush_batch = [&] {
    if (!batch.empty()) on_batch(std::exchange(batch, {}));
  };
  const auto add_row = [&](DatasetRow row) {
    if (row.is_extra_reference && required_fields == RequiredFields::kMrs) return;
    batch.push_back(std::move(row));
    if (batch.size() >= batch_size) flush_batch();
  };
  const auto add_blank_row = [&](int64_t line) { add_row({{}, "", line}); };
  const auto add_bad_row = [&](const BadRow& row) {
    const std::string message = FormatLineError(lines.name(), row.line, row.error_message);
    if (!options.skip_bad_rows) throw base::InputError(message);
    base::LogWarning(message + "; its output is blank");
    add_blank_row(row.line);
  };
  RowParser parser(lines, required_fields, options, RowParser::Mode::kStream,
                   {add_row, add_bad_row, add_blank_row});
  try {
    while (parser.ParseNext()) {
      if (!batch.empty() && !lines.IsReady()) flush_batch();
    }
  } catch (const base::InputError&) {
    flush_batch();  // Empty if `on_batch` threw.
    throw;
  }
  flush_batch();
  for (const std::string& note : parser.layout().notes)
    base::LogInfo(std::format("{}: {}", lines.name(), note));
}

}  // namespace

void ReadMrBatches(const std::filesystem::path& file, size_t batch_size,
                   const std::function<void(std::vector<DatasetRow>)>& on_batch,
                   const ReadOptions& options) {
  ReadBatches(file, RequiredFields::kMrs, options, batch_size, on_batch);
}

void ReadTextBatches(const std::filesystem::path& file, size_t batch_size,
                     const std::function<void(std::vector<TextLine>)>& on_batch,
                     const ReadOptions& options) {
  ReadBatches(file, RequiredFields::kTexts, options, batch_size, [&](std::vector<DatasetRow> rows) {
    std::vector<TextLine> texts;
    texts.reserve(rows.size());
    for (DatasetRow& row : rows) texts.push_back({std::move(row.text), row.line});
    on_batch(std::move(texts));
  });
}

}  // namespace wsdist::data
