#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "data/io/dataset_reader.h"

namespace wsdist::data {

// Where each column is a slot, only their names tell other columns from slots. This checks the
// first pairs for evidence that a name was misleading.
class SlotColumnValidator {
 public:
  void Add(const DatasetRow& row, const std::vector<MrNode>& ignored_fields);

  // Returns "", or why the user must name the slots: the texts contain the values of an ignored
  // column, or never contain those of a slot whose values all differ.
  std::string GetAmbiguityError() const;

 private:
  struct ColumnStatistics {
    std::string name;
    bool is_ignored = false;
    int64_t non_empty_count = 0;
    int64_t mentioned_count = 0;
    std::map<std::string, int64_t> value_counts = {};

    bool IsMisclassified() const;
  };
  void RecordField(const MrNode& cell, bool is_ignored, const std::string& text);

  std::vector<ColumnStatistics> columns_;
  int64_t row_count_ = 0;
};

}  // namespace wsdist::data
