#pragma once

#include <cstdint>
#include <vector>

#include "data/io/dataset_reader.h"
#include "data/io/file_summary.h"

namespace wsdist::data {

// Infers the types that `wsdist check` shows. Whether a slot is open is decided as in a run, from
// an evenly spaced sample of each file's rows.
class SlotTypeInferrer {
 public:
  void AddRow(const DatasetRow& row, bool is_labeled);
  // Returns one type for each of `summary.slots`.
  std::vector<SlotType> InferTypes(const FileSummary& summary,
                                   const SlotTypes& declared_types) const;

 private:
  struct RowSample {
    std::vector<DatasetRow> rows;
    int64_t row_count = 0;
    int64_t stride = 1;
  };
  RowSample labeled_;
  RowSample unlabeled_;
};

}  // namespace wsdist::data
