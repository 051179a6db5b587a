#include "nn/layers/packed_sequences.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/random.h"
#include "nn/runtime/custom_autograd.h"
#include "nn/runtime/kernel_calls.h"

namespace wsdist::nn {
namespace {

Tensor LaunchGatherRows(const Tensor& source, const Tensor& index) {
  Tensor output = at::empty({index.size(0), source.size(1)}, source.options());
  LaunchRowKernel(output, [&]<typename T>() {
    return kernels::GatherRows<T>{source.size(1), GetDataPointer<int64_t>(index),
                                  GetDataPointer<T>(source), GetDataPointer<T>(output)};
  });
  return output;
}

}  // namespace

PackedLayout PackedLayout::MakeUniform(at::Device device, int64_t sequence_count, int64_t length) {
  const Tensor identity = at::arange(sequence_count * length, at::device(device).dtype(at::kLong));
  return {sequence_count, length, identity, identity};
}

PackedSequences::PackedSequences(const DeviceContext& device_context, std::vector<int64_t> lengths,
                                 const std::vector<uint64_t>& sequence_seeds)
    : device_context_(device_context),
      lengths_(std::move(lengths)),
      sorted_positions_(lengths_.size()) {
  std::vector<int64_t> order(sequence_count());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t i) { return lengths_[i]; });
  for (int64_t sorted_position = 0; sorted_position < sequence_count(); ++sorted_position)
    sorted_positions_[order[sorted_position]] = sorted_position;
  const int64_t max_length = lengths_[order.front()];
  step_offsets_ = {0};
  for (int64_t position = 0, active_count = sequence_count(); position < max_length; ++position) {
    while (lengths_[order[active_count - 1]] <= position) --active_count;
    step_offsets_.push_back(step_offsets_.back() + active_count);
  }

  std::vector<int64_t> padded_to_packed(sequence_count() * max_length, -1);
  const auto map_to_padded = [&](int64_t sequence, int64_t position) {
    padded_to_packed[sequence * max_length + position] = GetRowIndex(sequence, position);
    return sequence * max_length + position;
  };
  const Tensor packed_to_padded = Pack(map_to_padded, -1);
  layout = {sequence_count(), max_length, device_context.CopyToDevice(padded_to_packed),
            packed_to_padded};
  reverse_index = Pack([&](int64_t sequence, int64_t position) {
    return GetRowIndex(sequence, lengths_[sequence] - 1 - position);
  });
  sorted_indices = device_context.CopyToDevice(order);
  unsorted_indices = device_context.CopyToDevice(sorted_positions_);
  if (sequence_seeds.empty()) return;
  seeds = Pack([&](int64_t sequence, int64_t position) {
    return static_cast<int64_t>(base::Random(sequence_seeds[sequence], position).Next());
  });
}

int64_t PackedSequences::row_count() const {
  const int64_t token_count = step_offsets_.back();
  return RoundUp(token_count, token_count > 4096 ? 256 : 32);
}

Tensor GatherRows(const Tensor& source, const Tensor& index, const Tensor& inverse_index) {
  return AttachBackward(LaunchGatherRows(source.contiguous(), index), {source},
                        [inverse_index](const Tensor& gradient) {
                          return std::vector{LaunchGatherRows(gradient, inverse_index)};
                        });
}

Tensor PadPacked(const Tensor& packed, const PackedLayout& layout) {
  return GatherRows(packed, layout.padded_to_packed, layout.packed_to_padded)
      .view({layout.sequence_count, layout.max_length, -1});
}

Tensor PackPadded(const Tensor& padded, const PackedLayout& layout) {
  return GatherRows(padded.reshape({layout.sequence_count * layout.max_length, -1}),
                    layout.packed_to_padded, layout.padded_to_packed);
}

Tensor SumBySequence(const Tensor& values, const PackedLayout& layout) {
  return PadPacked(values.unsqueeze(1), layout).sum({1, 2});
}

}  // namespace wsdist::nn
