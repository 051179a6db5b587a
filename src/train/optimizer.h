#pragma once

#include "nn/runtime/parameters.h"

namespace wsdist::train {

// Adam with gradient clipping, in two passes over the flat buffers and without GPU synchronization.
class AdamOptimizer {
 public:
  explicit AdamOptimizer(nn::Parameters& parameters);

  // `step` is zero-based. Zeroes the gradient, and returns its squared norm.
  Tensor Step(int64_t step, double learning_rate);

  // Save and load the weights and both moments.
  void Save(store::ArtifactWriter& file) const;
  void Load(const store::ArtifactReader& file);

 private:
  nn::Parameters* parameters_;
  Tensor first_moment_;
  Tensor second_moment_;
};

}  // namespace wsdist::train
