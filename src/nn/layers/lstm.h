#pragma once

#include <string>

#include "nn/layers/layers.h"
#include "nn/layers/packed_sequences.h"

namespace wsdist::nn {

// One LSTM layer over packed sequences. The input projection is one matmul for all time steps, so
// each step is one small matmul and one kernel.
class Lstm {
 public:
  Lstm(Parameters& parameters, const std::string& name, int64_t input_size, int64_t width,
       int64_t direction_count);

  // Maps [rows, input_size] to the `gates` argument below, [rows, direction_count * 4 * width].
  const Linear& input_projection() const { return input_projection_; }

  // Returns [rows, direction_count * width], starting from a zero state.
  Tensor operator()(const Tensor& gates, const PackedSequences& sequences) const;
  // Runs one direction over several copies of each sequence, whose rows are interleaved.
  // `initial_hidden` is [sequence_count * copies, width], in the row order of a time step.
  Tensor operator()(const Tensor& gates, const PackedSequences& sequences,
                    const Tensor& initial_hidden) const;

  struct State {
    Tensor hidden;  // [rows, width]
    Tensor cell;    // [rows, width], float32
  };
  // Runs one time step in one direction, for decoding.
  State Step(const Tensor& gates, const State& state) const;

 private:
  Linear input_projection_;
  const Parameter* recurrent_weight_;  // [direction_count, width, 4 * width]
};

}  // namespace wsdist::nn
