#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace wsdist::base {

// Returns the indices of up to `max_count` of `size` items, evenly spaced from the first.
inline std::vector<int64_t> SampleStridedIndices(size_t size, size_t max_count) {
  std::vector<int64_t> indices(std::min(size, max_count));
  for (size_t i = 0; i < indices.size(); ++i) {
    indices[i] = static_cast<int64_t>(i * size / indices.size());
  }
  return indices;
}

}  // namespace wsdist::base
