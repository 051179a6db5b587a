#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "data/io/dataset_reader.h"
#include "data/io/record.h"

namespace wsdist::data {

// Splits the cells of list columns into repeated slots, and spells booleans as yes and no. A
// column's type is declared, or inferred from a sample of the rows.
class ValueNormalizer {
 public:
  explicit ValueNormalizer(const SlotTypes& declared_types);

  // Returns whether the record's values are subject to type inference.
  static bool NeedsSample(const Record& record);
  void Observe(const Record& record);
  void InferTypes();

  // Throws InputError if the MR would exceed kMaxMrNodes.
  void Normalize(Mr& mr) const;

  // See DatasetLayout::slot_types.
  const SlotTypes& slot_types() const { return slot_types_; }

 private:
  struct MultiItemCell {
    std::vector<std::string> item_keys;
    bool is_paraphrased = false;  // The text has the items in order, but not the cell verbatim.
  };
  struct ColumnStatistics {
    int64_t value_count = 0;
    int64_t boolean_count = 0;
    bool is_slot_column = false;
    bool is_repeated = false;  // The file has its own lists, such as JSON arrays.
    std::set<std::string> first_item_keys;
    std::vector<MultiItemCell> multi_item_cells;

    void AddCell(const std::string& value, const std::string& text);
    bool BehavesLikeList() const;
  };

  // Returns the number of nodes afterwards.
  size_t NormalizeNodes(std::vector<MrNode>& nodes) const;

  SlotTypes slot_types_;
  std::map<std::string, ColumnStatistics> columns_;  // By lowercase label, as are the next two.
  std::set<std::string> list_labels_;
  std::set<std::string> boolean_labels_;
};

}  // namespace wsdist::data
