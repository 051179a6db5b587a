#include "data/mr/mr_key.h"

#include <vector>

#include "data/mr/slot_values.h"
#include "data/mr/syntax.h"
#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

void NormalizeNodes(std::vector<MrNode>& nodes) {
  for (MrNode& node : nodes) {
    node.label = ToLowercase(node.label);
    if (const auto boolean = NormalizeBoolean(node.value)) node.value = *boolean;
    NormalizeNodes(node.children);
  }
}

}  // namespace

Mr NormalizeSpelling(Mr mr) {
  NormalizeNodes(mr.roots);
  return mr;
}

std::string MakeOrderedKey(const Mr& mr) { return FormatTree(NormalizeSpelling(mr)); }

}  // namespace wsdist::data
