#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/mr/mr.h"

namespace wsdist::data {

// A table's cell or the value of a JSON key: no node if it is empty, and one for each item of a
// list. An object's members are children. Whitespace is as written, since offsets may refer to it.
using Cell = std::vector<MrNode>;

// Returns the first child of `object` whose label is one of `keys`, in their order, or nullptr.
inline const MrNode* FindMember(const MrNode& object,
                                std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    const auto member = std::ranges::find(object.children, key, &MrNode::label);
    if (member != object.children.end()) return &*member;
  }
  return nullptr;
}

// One row of a file.
struct Record {
  Mr mr = {};
  std::vector<std::string> texts = {};      // With collapsed whitespace.
  bool has_slot_columns = false;            // Each slot had its own column or key.
  bool are_slots_inferred = false;          // The slot columns were chosen by their names.
  bool is_unapproved_draft = false;         // In a review sheet.
  std::vector<MrNode> ignored_fields = {};  // Cells whose column names rule out a slot.
  std::optional<size_t> id = {};
};

}  // namespace wsdist::data
