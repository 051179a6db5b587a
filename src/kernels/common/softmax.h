#pragma once

#include "kernels/common/scalar.h"

namespace wsdist::kernels {

template <typename T, typename Columns>
WSDIST_INLINE float LogSumExp(const T* logits, int64_t width, Columns columns) {
  const float max_logit = columns.Max(width, [=](int64_t j) { return Load(logits[j]); });
  return max_logit +
         logf(columns.Sum(width, [=](int64_t j) { return Exp(Load(logits[j]) - max_logit); }));
}

// A target of -1 has no loss.
template <typename T>
struct CrossEntropyForward {
  static constexpr bool kReduces = true;
  int64_t width;
  const T* logits;
  const int64_t* targets;
  float* log_normalizers;
  float* losses;

  template <typename Columns>
  WSDIST_INLINE void operator()(int64_t row, Columns columns) const {
    const T* x = logits + row * width;
    const int64_t target = targets[row];
    const float log_normalizer = target < 0 ? 0.0F : LogSumExp(x, width, columns);
    if (!columns.first()) return;
    log_normalizers[row] = log_normalizer;
    losses[row] = target < 0 ? 0.0F : log_normalizer - Load(x[target]);
  }
};

// Overwrites `logits` with their gradient.
template <typename T>
struct CrossEntropyBackward {
  static constexpr bool kReduces = false;
  int64_t width;
  const int64_t* targets;
  const float* log_normalizers;
  const float* loss_gradients;
  T* logits;

  template <typename Columns>
  WSDIST_INLINE void operator()(int64_t row, Columns columns) const {
    T* x = logits + row * width;
    const auto target = static_cast<int32_t>(targets[row]);
    const float scale = target < 0 ? 0.0F : loss_gradients[row];
    const float log_normalizer = target < 0 ? -kMaskedLogit : log_normalizers[row];
    columns.Each(width, [=](int32_t j) {
      Store(x[j], scale * (Exp(Load(x[j]) - log_normalizer) - (j == target ? 1.0F : 0.0F)));
    });
  }
};

// Selects the `k` highest-scoring token IDs of each row in descending order, with ties broken by
// index. Overwrites `logits`. Penalties are added after normalization, so that masking a token does
// not raise the probability of the others.
struct TopK {
  static constexpr bool kReduces = true;
  int64_t width;
  int64_t k;
  int64_t penalty_count;   // Per row. The last penalty also applies to all higher token IDs.
  const float* penalties;  // [rows, penalty_count]
  float* logits;
  float* log_probabilities;  // [rows, k]
  int64_t* token_ids;        // [rows, k]

  template <typename Columns>
  WSDIST_INLINE void operator()(int64_t row, Columns columns) const {
    float* x = logits + row * width;
    const float log_normalizer = LogSumExp(x, width, columns);
    const float* penalty = penalties + row * penalty_count;
    const float default_penalty = penalty_count > 0 ? penalty[penalty_count - 1] : 0.0F;
    columns.Each(penalty_count, [=](int64_t j) { x[j] += penalty[j] - default_penalty; });
    const auto last_index = static_cast<float>(width - 1);
    for (int64_t output_index = row * k; output_index < (row + 1) * k; ++output_index) {
      const float max_logit = columns.Max(width, [=](int32_t j) { return x[j]; });
      const auto token_id = static_cast<int64_t>(-columns.Max(width, [=](int32_t j) {
        return x[j] == max_logit ? -static_cast<float>(j) : -last_index;
      }));
      if (columns.Owns(token_id)) {
        x[token_id] = 2 * kMaskedLogit;
        log_probabilities[output_index] = max_logit - log_normalizer + default_penalty;
        token_ids[output_index] = token_id;
      }
    }
  }
};

}  // namespace wsdist::kernels
