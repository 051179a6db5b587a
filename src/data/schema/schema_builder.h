#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/string_table.h"
#include "data/io/dataset_reader.h"
#include "data/schema/schema.h"

namespace wsdist::data {

// Learns a schema's slots from MRs, and how each is realized from labeled pairs.
class SchemaBuilder {
 public:
  void Add(const Mr& mr);
  // `mrs` must have been added. The first MR that was added sets the syntax. `declared_types`
  // overrides the inference of which slots are open-vocabulary.
  Schema Build(const base::StringTable& mrs, const base::StringTable& texts,
               const SlotTypes& declared_types = {}) const;

 private:
  struct SlotCounts {
    std::unordered_map<std::string, int64_t> value_counts;
    std::set<const SlotCounts*> parents;
    int64_t occurrence_count = 0;
    double position_sum = 0;  // The sum of its positions among siblings, each from 0 to 1.
    bool has_children = false;
  };
  void Add(const std::vector<MrNode>& nodes, const SlotCounts* parent);
  std::vector<Slot> BuildSlots() const;

  std::map<std::string, SlotCounts> slot_counts_;
  Schema::Properties properties_;
};

// Returns the ReadOptions::slot_types with which a test file agrees with a model's `schema`: a
// column is not split into a list if the model was trained on whole cells.
SlotTypes GetSlotTypesForReading(const Schema& schema);

}  // namespace wsdist::data
