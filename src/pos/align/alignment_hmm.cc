#include "pos/align/alignment_hmm.h"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/vectorize.h"

namespace wsdist::pos {
namespace {

using StateValues = std::array<float, kZeroJumpIndex>;

// out[to] = sum over from of in[from] * weights[to - from], for `stride` columns.
WSDIST_VECTORIZED void Convolve(const float* in, int count, const float* weights, int stride,
                                float* out) {
  for (int block = 0; block < stride; block += kSimdLanes) {
    // Two accumulators hide the latency of addition. `in` is zero past `count`.
    std::array<float, kSimdLanes> even{};
    std::array<float, kSimdLanes> odd{};
    for (int from = 0; from < count; from += 2) {
#pragma omp simd
      for (int lane = 0; lane < kSimdLanes; ++lane) {
        even[lane] += in[from] * weights[block + lane - from];
        odd[lane] += in[from + 1] * weights[block + lane - from - 1];
      }
    }
    for (int lane = 0; lane < kSimdLanes; ++lane) out[block + lane] = even[lane] + odd[lane];
  }
}

}  // namespace

void Lattice::Reset(int word_count, int state_count) {
  word_count_ = word_count;
  state_count_ = state_count;
  stride_ = (state_count / kSimdLanes + 1) * kSimdLanes;
  cells_.assign(word_count * stride_, 0);
  null_probabilities_.resize(word_count);
}

void Lattice::RunIbmModel1() {
  constexpr float kDiagonalStrength = 4;
  const float step = 1.0F / state_count_;
  for (int word = 0; word < word_count_; ++word) {
    float* row = &at(word, 0);
    const float relative_position = (word + 0.5F) / word_count_;
    float sum = null_probabilities_[word];
#pragma omp simd reduction(+ : sum)
    for (int state = 0; state < state_count_; ++state) {
      const float distance =
          1 + kDiagonalStrength * std::abs((state + 0.5F) * step - relative_position);
      row[state] *= 3 * step / (distance * distance);
      sum += row[state];
    }
#pragma omp simd
    for (int state = 0; state < state_count_; ++state) row[state] *= 1 / sum;
  }
}

void Lattice::RunForwardBackward(const JumpWeights& jumps, JumpWeights* expected_jumps) {
  transition_normalizers_.assign(stride_, 0);
  for (int from = 0; from <= state_count_; ++from) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int to = 1; to <= state_count_ + 1; ++to) sum += jumps[kZeroJumpIndex + to - from];
    transition_normalizers_[from] = 1 / sum;
  }
  RunForwardPass(jumps);
  RunBackwardPass(jumps, expected_jumps);
}

void Lattice::RunForwardPass(const JumpWeights& jumps) {
  forward_link_probabilities_.resize(cells_.size());
  scales_.resize(word_count_);
  forward_state_probabilities_.assign(cells_.size() + stride_, 0);
  forward_state_probabilities_[0] = 1;
  StateValues outgoing;
  for (int word = 0; word < word_count_; ++word) {
    const float* previous_states = &forward_state_probabilities_[word * stride_];
    const float* emissions = &cells_[word * stride_];
    float* link_probabilities = &forward_link_probabilities_[word * stride_];
    float* next_states = &forward_state_probabilities_[(word + 1) * stride_];
#pragma omp simd
    for (int state = 0; state < stride_; ++state)
      outgoing[state] = previous_states[state] * transition_normalizers_[state];
    Convolve(outgoing.data(), state_count_ + 1, &jumps[kZeroJumpIndex], stride_,
             link_probabilities);
    const float null_weight = null_probabilities_[word];
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int state = 0; state < stride_; ++state) {
      link_probabilities[state] *= emissions[state];
      next_states[state] = link_probabilities[state] + previous_states[state] * null_weight;
      sum += next_states[state];
    }
    const float scale = scales_[word] = 1 / sum;
#pragma omp simd
    for (int state = 0; state < stride_; ++state) next_states[state] *= scale;
  }
}

void Lattice::RunBackwardPass(const JumpWeights& jumps, JumpWeights* expected_jumps) {
  JumpWeights reversed;
  std::ranges::reverse_copy(jumps, reversed.begin());
  // The sentence ends with a jump past the last state.
  StateValues backward{};
  float total = 0;
  for (int state = 0; state <= state_count_; ++state) {
    backward[state] =
        jumps[kZeroJumpIndex + state_count_ + 1 - state] * transition_normalizers_[state];
    total += backward[state] * forward_state_probabilities_[word_count_ * stride_ + state];
  }
  for (int state = 0; state <= state_count_; ++state) backward[state] /= total;

  StateValues incoming;
  StateValues convolved;
  for (int word = word_count_ - 1; word >= 0; --word) {
    float* cells = &cells_[word * stride_];
    const float* link_probabilities = &forward_link_probabilities_[word * stride_];
    const float scale = scales_[word];
#pragma omp simd
    for (int state = 0; state < stride_; ++state) {
      incoming[state] = cells[state] * scale * backward[state];
      cells[state] = link_probabilities[state] * scale * backward[state];
    }
    for (int from = 0; expected_jumps != nullptr && from <= state_count_; ++from) {
      const float outgoing =
          forward_state_probabilities_[word * stride_ + from] * transition_normalizers_[from];
#pragma omp simd
      for (int to = 1; to <= state_count_; ++to) {
        (*expected_jumps)[kZeroJumpIndex + to - from] +=
            outgoing * jumps[kZeroJumpIndex + to - from] * incoming[to];
      }
    }
    Convolve(incoming.data(), state_count_ + 1, &reversed[kZeroJumpIndex], stride_,
             convolved.data());
    const float null_weight = null_probabilities_[word] * scale;
#pragma omp simd
    for (int state = 0; state < stride_; ++state) {
      backward[state] =
          convolved[state] * transition_normalizers_[state] + backward[state] * null_weight;
    }
  }
}

}  // namespace wsdist::pos
