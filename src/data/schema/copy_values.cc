#include "data/schema/copy_values.h"

#include <algorithm>
#include <ranges>

namespace wsdist::data {

std::vector<ResolvedNode> GetCategoricalCopyValues(const Schema& schema) {
  std::vector<ResolvedNode> nodes;
  for (int32_t slot = 0; slot < schema.size(); ++slot) {
    for (int32_t value = 0;
         !schema[slot].is_open_vocabulary && value < std::ssize(schema[slot].values); ++value) {
      ResolvedNode node = schema.MakeNode(slot, value);
      if (schema.MustCopy(node)) nodes.push_back(std::move(node));
    }
  }
  return nodes;
}

std::vector<ResolvedNode> FindMissingValues(const Schema& schema,
                                            std::span<const ResolvedNode> nodes,
                                            std::span<const Mention> copies) {
  const auto is_missing = [&](const ResolvedNode& node) {
    return schema.MustCopy(node) && std::ranges::none_of(copies, [&](const Mention& copy) {
             return nodes[copy.node_index].text == node.text;
           });
  };
  return nodes | std::views::filter(is_missing) | std::ranges::to<std::vector>();
}

}  // namespace wsdist::data
