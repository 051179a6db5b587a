// A data file or a schema file is rejected, or gives rows that satisfy the invariants of
// DatasetRow.

#include <array>

#include "data/io/dataset_reader.h"
#include "data/io/number_format.h"
#include "data/schema/schema_file.h"
#include "data/text/unicode.h"
#include "fuzz/harness.h"

namespace wsdist::fuzz {

void FuzzOneInput(std::string_view input) {
  static const std::array<data::ReadOptions, 7> choices = {
      {{},
       {.skip_bad_rows = true},
       {.mr_column = "2", .text_column = "1"},
       {.slot_columns = "a,3"},
       {.input_format = "yaml"},
       {.input_format = "conll"},
       {.text_column = "2",
        .are_flags_shared = true,
        .slot_types = {{"a", data::SlotType::kList}}}}};
  const data::ReadOptions& options = choices[input.size() % choices.size()];
  const std::filesystem::path& file = WriteTemporaryFile(input);
  for (const data::RequiredFields required_fields :
       {data::RequiredFields::kPairs, data::RequiredFields::kMrs, data::RequiredFields::kTexts,
        data::RequiredFields::kOutputs}) {
    const auto check = [&](const data::DatasetRow& row) {
      AbortUnless(row.line >= 1 && row.text == data::CollapseWhitespace(row.text));
      AbortUnless(required_fields != data::RequiredFields::kPairs || !row.text.empty());
      AbortUnless(required_fields == data::RequiredFields::kTexts ||
                  required_fields == data::RequiredFields::kOutputs || !row.mr.roots.empty());
      AbortUnless(RunsWithoutInputError(
          [&] { AbortUnless(data::ParseMr(data::FormatMr(row.mr)) == row.mr); }));
    };
    RunsWithoutInputError([&] { data::ReadRows(file, required_fields, check, options); });
  }
  RunsWithoutInputError([&] {
    for (const data::Mr& mr : data::SampleMrsFromSchemaFile(file, 5, 1))
      AbortUnless(!mr.roots.empty());
  });
  // A workbook's checksums keep most mutations from reaching its number formats.
  data::FormatSpreadsheetNumber(static_cast<double>(input.size()) * 1.37 - 20, input, false);
}

}  // namespace wsdist::fuzz
