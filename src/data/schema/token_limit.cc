#include "data/schema/token_limit.h"

#include <format>
#include <string>
#include <vector>

#include "base/error.h"
#include "data/mr/mr_nodes.h"
#include "data/text/word_tokenizer.h"

namespace wsdist::data {
namespace {

void AppendValues(const std::vector<MrNode>& nodes, std::string& values) {
  for (const MrNode& node : nodes) {
    values.append(node.value).push_back(' ');
    AppendValues(node.children, values);
  }
}

void CheckTokenCount(std::string_view text, std::string_view subject) {
  if (text.size() <= kMaxTokenCount) return;  // A token has at least one byte.
  if (const size_t token_count = SplitWords(text).size(); token_count > kMaxTokenCount) {
    throw base::InputError(
        std::format("{} {} tokens, and the limit is {}", subject, token_count, kMaxTokenCount));
  }
}

}  // namespace

void CheckTokenLimit(const Mr& mr, std::string_view text) {
  size_t value_byte_count = 0;
  ForEachNode(mr.roots, [&](const MrNode& node) { value_byte_count += node.value.size(); });
  if (value_byte_count > kMaxTokenCount) {
    std::string values;
    AppendValues(mr.roots, values);
    CheckTokenCount(values, "the MR's values have");
  }
  CheckTokenCount(text, "the text has");
}

}  // namespace wsdist::data
