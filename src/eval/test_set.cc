#include <span>
#include <utility>

#include "data/io/dataset_layout.h"
#include "data/mr/mr_key.h"
#include "data/text/string_map.h"
#include "eval/scores.h"

namespace wsdist::eval {
namespace {

// Gives each row of the file its own entry, with that row's `reference_counts[row]` references.
TestSet UngroupRows(const TestSet& grouped, const std::vector<size_t>& reference_counts) {
  TestSet test;
  std::vector<size_t> used_counts(grouped.mrs.size());
  for (size_t row = 0; row < reference_counts.size(); ++row) {
    const size_t mr = grouped.mr_index_by_row[row];
    const auto references =
        std::span(grouped.references[mr]).subspan(used_counts[mr], reference_counts[row]);
    used_counts[mr] += references.size();
    test.mr_index_by_row.push_back(row);
    test.mrs.push_back(grouped.mrs[mr]);
    test.references.emplace_back(references.begin(), references.end());
  }
  return test;
}

}  // namespace

TestSet ReadTestSet(const std::filesystem::path& file, const data::ReadOptions& options,
                    const std::filesystem::path& paraphrases) {
  TestSet test;
  data::StringMap<size_t> indices_by_key;
  std::vector<size_t> reference_counts;
  const auto add_row = [&](data::DatasetRow row) {
    const bool repeats_last_mr = !test.mrs.empty() && row.mr == test.mrs.back();  // Most rows do.
    const size_t mr =
        repeats_last_mr ? test.mrs.size() - 1
                        : indices_by_key.try_emplace(data::MakeOrderedKey(row.mr), test.mrs.size())
                              .first->second;
    if (mr == test.mrs.size()) {
      test.mrs.push_back(std::move(row.mr));
      test.references.emplace_back();
    }
    test.references[mr].push_back(std::move(row.text));
    if (!row.is_extra_reference) {
      test.mr_index_by_row.push_back(mr);
      reference_counts.push_back(0);
    }
    ++reference_counts.back();
  };
  const data::DatasetLayout layout =
      data::ReadRowsAndLayout(file, data::RequiredFields::kPairs, add_row, options);
  if (HasSpanAnnotatedReferences(test)) test = UngroupRows(test, reference_counts);
  test.text_column = layout.columns.GetTextName();
  if (!paraphrases.empty()) test.paraphrases = ReadParaphrases(paraphrases);
  return test;
}

}  // namespace wsdist::eval
