#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "base/random.h"

namespace wsdist::train {

// An infinite sequence of the indices [0, size), reshuffled for each epoch. The index depends only
// on the seed and the position, so a checkpoint needs no sampler state besides the step.
class ShuffledSampler {
 public:
  ShuffledSampler(uint64_t seed, size_t size) : seed_(seed), order_(size) {}

  int64_t GetIndex(int64_t position) {
    const int64_t epoch = position / std::ssize(order_);
    if (epoch != epoch_) {
      epoch_ = epoch;
      std::ranges::iota(order_, 0);
      base::Random(seed_, "order", epoch).Shuffle(order_);
    }
    return order_[position % order_.size()];
  }

 private:
  uint64_t seed_;
  int64_t epoch_ = -1;
  std::vector<int64_t> order_;
};

}  // namespace wsdist::train
