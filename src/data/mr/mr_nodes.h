#pragma once

#include <vector>

#include "data/mr/mr.h"

namespace wsdist::data {

// Visits each node before its children.
template <typename Visit>
void ForEachNode(const std::vector<MrNode>& nodes, const Visit& visit) {
  for (const MrNode& node : nodes) {
    visit(node);
    ForEachNode(node.children, visit);
  }
}

}  // namespace wsdist::data
