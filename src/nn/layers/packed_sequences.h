#pragma once

#include <vector>

#include "nn/runtime/device_context.h"

namespace wsdist::nn {

// Index maps between packed rows and a padded [sequence_count, max_length] layout. -1 is padding.
struct PackedLayout {
  int64_t sequence_count = 0;
  int64_t max_length = 0;
  Tensor padded_to_packed;  // [sequence_count * max_length]
  Tensor packed_to_padded;  // [rows]

  // Returns the layout of `sequence_count` consecutive sequences of `length` rows each.
  static PackedLayout MakeUniform(at::Device device, int64_t sequence_count, int64_t length);
};

// Variable-length sequences in time-major order: all first tokens, then all second tokens, sorted
// by descending length within each step. The row count is rounded up to limit the number of matmul
// shapes; the padding rows have no gradient.
class PackedSequences {
 public:
  // All `lengths` must be positive. A nonempty `sequence_seeds` sets `seeds`, which enables
  // dropout.
  PackedSequences(const DeviceContext& device_context, std::vector<int64_t> lengths,
                  const std::vector<uint64_t>& sequence_seeds = {});

  // Returns a [rows] tensor of value(sequence, position), with `padding_value` in the padding rows.
  template <typename Value>
  Tensor Pack(const Value& value, int64_t padding_value = 0) const {
    std::vector<int64_t> packed(row_count(), padding_value);
    for (int64_t sequence = 0; sequence < sequence_count(); ++sequence) {
      for (int64_t position = 0; position < lengths_[sequence]; ++position) {
        packed[GetRowIndex(sequence, position)] = value(sequence, position);
      }
    }
    return device_context_.CopyToDevice(packed);
  }

  int64_t GetRowIndex(int64_t sequence, int64_t position) const {
    return step_offsets_[position] + sorted_positions_[sequence];
  }
  int64_t sequence_count() const { return std::ssize(lengths_); }
  int64_t row_count() const;
  // [max_length + 1]: the first row of each time step, followed by the first padding row.
  const std::vector<int64_t>& step_offsets() const { return step_offsets_; }

  PackedLayout layout;
  // [rows]: the row of the same position in the reversed sequence.
  Tensor reverse_index;
  Tensor sorted_indices;    // [sequence_count]: the sequences in descending order of length.
  Tensor unsorted_indices;  // [sequence_count]: the inverse permutation.
  Tensor seeds;             // [rows]

 private:
  DeviceContext device_context_;
  std::vector<int64_t> lengths_;
  std::vector<int64_t> sorted_positions_;
  std::vector<int64_t> step_offsets_;
};

// output[r] = source[index[r]], or zeros for -1. `index` must not repeat a row. `inverse_index`
// maps each source row to its output row, or to -1.
Tensor GatherRows(const Tensor& source, const Tensor& index, const Tensor& inverse_index);

// Convert between [rows, width] and zero-padded [sequence_count, max_length, width].
Tensor PadPacked(const Tensor& packed, const PackedLayout& layout);
Tensor PackPadded(const Tensor& padded, const PackedLayout& layout);

// Sums each sequence: [rows] to [sequence_count].
Tensor SumBySequence(const Tensor& values, const PackedLayout& layout);

}  // namespace wsdist::nn
