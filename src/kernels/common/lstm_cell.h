#pragma once

#include "kernels/common/scalar.h"

namespace wsdist::kernels {

// One time step of an LSTM over packed sequences. A kernel row is (direction, active sequence).
// "Step order" is the order in which a direction processes its tokens: the backward direction's
// token at step position n is reverse_index[n].
struct LstmStep {
  int64_t width;        // H
  int64_t token_count;  // N
  int64_t direction_count;
  int64_t previous_start;  // The offset of the previous step; -1 at the first step.
  int64_t start;
  int64_t active_count;       // The number of sequences that reach this step.
  int64_t next_active_count;  // The number that reach the next step.
  const int64_t* reverse_index;

  struct RowOffsets {
    int64_t sequence;
    int64_t step_order_row;   // Row of a [directions * N, ...] buffer in step order.
    int64_t token_order_row;  // Row of a [N * directions, ...] buffer in token order.
    int64_t previous_row;     // `step_order_row` of the previous step.
  };
  WSDIST_INLINE RowOffsets GetRowOffsets(int64_t row) const {
    const int64_t direction = row / active_count;
    const int64_t sequence = row % active_count;
    const int64_t position = start + sequence;
    const int64_t token = direction == 0 ? position : reverse_index[position];
    return {sequence, direction * token_count + position, token * direction_count + direction,
            direction * token_count + previous_start + sequence};
  }
};

template <typename T>
struct LstmForward {
  static constexpr bool kReduces = false;
  LstmStep step;
  const T* input;             // [N, directions, 4H]: input, forget, candidate, output
  const float* recurrent;     // [directions, active_count, 4H]
  const float* initial_cell;  // [active_count, H], read at the first step
  T* gates;                   // [directions, N, 4H], activated; null if no backward pass follows
  float* cell;                // [directions, N, H]
  T* previous_hidden;         // [directions, N, H]: the input hidden state of each step
  T* output;                  // [N, directions, H]

  template <typename Columns>
  WSDIST_INLINE void operator()(int64_t row, Columns columns) const {
    const int64_t h = step.width;
    const LstmStep::RowOffsets offsets = step.GetRowOffsets(row);
    const T* x = input + offsets.token_order_row * 4 * h;
    const float* r = recurrent + row * 4 * h;
    const float* previous_cell = step.previous_start < 0 ? initial_cell + offsets.sequence * h
                                                         : cell + offsets.previous_row * h;
    const bool saves_gates = gates != nullptr;
    T* g = saves_gates ? gates + offsets.step_order_row * 4 * h : nullptr;
    float* c = cell + offsets.step_order_row * h;
    T* y = output + offsets.token_order_row * h;
    columns.Each(h, [=](int64_t j) {
      const float input_gate = Sigmoid(Load(x[j]) + r[j]);
      const float forget_gate = Sigmoid(Load(x[h + j]) + r[h + j]);
      const float candidate = Tanh(Load(x[2 * h + j]) + r[2 * h + j]);
      const float output_gate = Sigmoid(Load(x[3 * h + j]) + r[3 * h + j]);
      const float state = forget_gate * previous_cell[j] + input_gate * candidate;
      if (saves_gates) {
        Store(g[j], input_gate);
        Store(g[h + j], forget_gate);
        Store(g[2 * h + j], candidate);
        Store(g[3 * h + j], output_gate);
      }
      c[j] = state;
      Store(y[j], output_gate * Tanh(state));
    });
    if (offsets.sequence < step.next_active_count) {
      T* next_hidden = previous_hidden + (offsets.step_order_row + step.active_count) * h;
      columns.Each(h, [=](int64_t j) { Store(next_hidden[j], Load(y[j])); });
    }
  }
};

// Overwrites `gates` with the pre-activation gradient.
template <typename T>
struct LstmBackward {
  static constexpr bool kReduces = false;
  LstmStep step;
  int64_t sequence_count;     // B
  const T* output_gradient;   // [N, directions, H]
  const float* initial_cell;  // [B, H]
  const float* cell;          // [directions, N, H]
  // Both are [directions, B, H], from the next step, and zero for a sequence that ends at this one.
  const float* hidden_gradient;
  float* cell_gradient;
  T* gates;           // [directions, N, 4H]
  T* input_gradient;  // [N, directions, 4H]

  template <typename Columns>
  WSDIST_INLINE void operator()(int64_t row, Columns columns) const {
    const int64_t h = step.width;
    const LstmStep::RowOffsets offsets = step.GetRowOffsets(row);
    const int64_t state_offset = (row / step.active_count * sequence_count + offsets.sequence) * h;
    const float* dh = hidden_gradient + state_offset;
    float* dc = cell_gradient + state_offset;
    const T* dy = output_gradient + offsets.token_order_row * h;
    const float* c = cell + offsets.step_order_row * h;
    const float* previous_cell = step.previous_start < 0 ? initial_cell + offsets.sequence * h
                                                         : cell + offsets.previous_row * h;
    T* g = gates + offsets.step_order_row * 4 * h;
    columns.Each(h, [=](int64_t j) {
      const float input_gate = Load(g[j]);
      const float forget_gate = Load(g[h + j]);
      const float candidate = Load(g[2 * h + j]);
      const float output_gate = Load(g[3 * h + j]);
      const float tanh_cell = Tanh(c[j]);
      const float d_hidden = Load(dy[j]) + dh[j];
      const float d_state = dc[j] + d_hidden * output_gate * (1.0F - tanh_cell * tanh_cell);
      Store(g[j], d_state * candidate * input_gate * (1.0F - input_gate));
      Store(g[h + j], d_state * previous_cell[j] * forget_gate * (1.0F - forget_gate));
      Store(g[2 * h + j], d_state * input_gate * (1.0F - candidate * candidate));
      Store(g[3 * h + j], d_hidden * tanh_cell * output_gate * (1.0F - output_gate));
      dc[j] = d_state * forget_gate;
    });
    T* dx = input_gradient + offsets.token_order_row * 4 * h;
    if (dx == g) return;
    // Uses the same column partition as above, so that a CUDA thread reads only its own writes.
    for (int64_t gate = 0; gate < 4 * h; gate += h) {
      columns.Each(h, [=](int64_t j) { Store(dx[gate + j], Load(g[gate + j])); });
    }
  }
};

}  // namespace wsdist::kernels
