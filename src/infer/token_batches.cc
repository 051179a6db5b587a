#include "infer/token_batches.h"

#include <algorithm>

namespace wsdist::infer {

std::vector<std::span<const data::AlignedExample>> SplitByTokenCount(
    std::span<const data::AlignedExample> examples, size_t max_padded_tokens) {
  std::vector<std::span<const data::AlignedExample>> batches;
  while (!examples.empty()) {
    size_t row_count = 0;
    size_t max_length = 0;
    for (const data::AlignedExample& example : examples) {
      max_length = std::max({max_length, example.words.size(), example.nodes.size()});
      if (row_count > 0 && (row_count + 1) * max_length > max_padded_tokens) break;
      ++row_count;
    }
    batches.push_back(examples.first(row_count));
    examples = examples.subspan(row_count);
  }
  return batches;
}

}  // namespace wsdist::infer
