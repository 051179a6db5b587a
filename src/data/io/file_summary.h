#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "data/io/dataset_layout.h"
#include "data/io/dataset_reader.h"

namespace wsdist::data {

struct SlotSummary {
  std::string name;  // The path of labels, joined by '/'.
  std::string label = {};
  int64_t occurrence_count = 0;
  int64_t mr_count = 0;           // Rows that have the slot.
  int64_t repeated_mr_count = 0;  // Rows that have it in consecutive siblings.
  std::vector<std::pair<std::string, int64_t>> value_counts = {};  // Most frequent first.
};

// What `wsdist check` shows.
struct FileSummary {
  DatasetLayout layout;
  int64_t row_count = 0;   // Good rows. A row with several texts counts once for each.
  int64_t pair_count = 0;  // Those with a text.
  int64_t distinct_mr_count = 0;
  std::string ambiguity_error;     // From SlotColumnValidator.
  std::vector<SlotSummary> slots;  // In the order of first occurrence.
  std::vector<BadRow> bad_rows;    // Sorted by line.
};

// Throws InputError only for an error of the whole file. Without `required_fields`, every row needs
// a text if any row has one. `on_row` receives the good rows.
FileSummary SummarizeFile(const std::filesystem::path& file,
                          std::optional<RequiredFields> required_fields, const ReadOptions& options,
                          const std::function<void(const DatasetRow&)>& on_row);

}  // namespace wsdist::data
