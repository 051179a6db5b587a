#pragma once

#include "kernels/common/lstm_cell.h"

// The rows of an LSTM step are short and not contiguous, so the hardware prefetcher misses them.
// Without these prefetches, memory stalls take half of the time.
namespace wsdist::kernels {

template <typename T>
WSDIST_INLINE void Prefetch(const T* values, int64_t count) {
  constexpr int64_t kElementsPerCacheLine = 64 / sizeof(T);
  for (int64_t i = 0; i < count; i += kElementsPerCacheLine) __builtin_prefetch(values + i);
}

template <typename K>
void PrefetchRow(const K& /*kernel*/, int64_t /*row*/) {}

template <typename T>
void PrefetchRow(const LstmForward<T>& kernel, int64_t row) {
  const int64_t h = kernel.step.width;
  const LstmStep::RowOffsets offsets = kernel.step.GetRowOffsets(row);
  Prefetch(kernel.input + offsets.token_order_row * 4 * h, 4 * h);
}

template <typename T>
void PrefetchRow(const LstmBackward<T>& kernel, int64_t row) {
  const int64_t h = kernel.step.width;
  const LstmStep::RowOffsets offsets = kernel.step.GetRowOffsets(row);
  Prefetch(kernel.gates + offsets.step_order_row * 4 * h, 4 * h);
  Prefetch(kernel.output_gradient + offsets.token_order_row * h, h);
  if (kernel.step.previous_start >= 0) Prefetch(kernel.cell + offsets.previous_row * h, h);
}

}  // namespace wsdist::kernels
