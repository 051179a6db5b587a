#include "nn/layers/lstm.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <cmath>

#include "nn/quantization/linear_ops.h"
#include "nn/runtime/custom_autograd.h"
#include "nn/runtime/kernel_calls.h"

namespace wsdist::nn {
namespace {

// One forward pass over packed sequences, with the activations for its backward pass. See
// kernels/common/lstm_cell.h for the shapes.
class Recurrence {
 public:
  Recurrence(const Parameter& weight, std::vector<int64_t> step_offsets, Tensor reverse_index,
             int64_t row_count)
      : weight_(&weight),
        direction_count_(weight.shape[0]),
        width_(weight.shape[1]),
        row_count_(row_count),
        step_offsets_(std::move(step_offsets)),
        reverse_index_(std::move(reverse_index)),
        gates_(at::GradMode::is_enabled() ? AllocateBuffer(4 * width_) : Tensor()),
        previous_hidden_(AllocateBuffer(width_)),
        cell_(at::empty({direction_count_, row_count, width_}, weight.master.options())) {}

  const Tensor& cell() const { return cell_; }

  // Undefined initial states are zero.
  Tensor Forward(const Tensor& projected, const Tensor& hidden, const Tensor& cell) {
    const at::TensorOptions float_options = cell_.options();
    initial_cell_ = cell.defined() ? cell : at::zeros({sequence_count(), width_}, float_options);
    const Tensor initial_hidden = previous_hidden_.narrow(1, 0, sequence_count());
    hidden.defined() ? initial_hidden.copy_(hidden) : initial_hidden.zero_();
    Tensor output = at::empty({row_count_, direction_count_ * width_}, previous_hidden_.options());
    ZeroPaddingRows(output);

    const kernels::Device device = GetKernelDevice(output.device());
    const auto weight = PreparedWeight::PrepareForForward(*weight_);
    const Tensor recurrent_gates =
        at::empty({direction_count_, sequence_count(), 4 * width_}, float_options);
    const kernels::Matrix previous_hidden = MakeMatrixView(previous_hidden_);
    kernels::Matrix recurrent_view = MakeMatrixView(recurrent_gates);
    for (int64_t t = 0; t < step_count(); ++t) {
      const kernels::LstmStep step = MakeStep(t);
      recurrent_view.rows = step.active_count;
      recurrent_view.batch_stride = step.active_count * 4 * width_;
      weight.Multiply(previous_hidden.SliceRows(step.start, step.active_count), recurrent_view);
      kernels::LaunchKernel(device, direction_count_ * step.active_count,
                            MakeKernel(output, [&]<typename T>() {
                              return kernels::LstmForward<T>{step,
                                                             GetDataPointer<T>(projected),
                                                             GetDataPointer<float>(recurrent_gates),
                                                             GetDataPointer<float>(initial_cell_),
                                                             GetDataPointer<T>(gates_),
                                                             GetDataPointer<float>(cell_),
                                                             GetDataPointer<T>(previous_hidden_),
                                                             GetDataPointer<T>(output)};
                            }));
    }
    return output;
  }

  // Returns the gradients of `projected` and of the first direction's initial hidden state.
  std::vector<Tensor> Backward(const Tensor& gradient) const {
    const Tensor state_gradients =
        at::zeros({2, direction_count_, sequence_count(), width_}, cell_.options());
    const Tensor d_hidden = state_gradients[0];
    const Tensor d_cell = state_gradients[1];
    // With one direction, step order is token order.
    const Tensor d_projected =
        direction_count_ == 1
            ? gates_[0]
            : at::empty({row_count_, direction_count_ * 4 * width_}, gates_.options());
    for (const Tensor& buffer : {d_projected, gates_, previous_hidden_}) ZeroPaddingRows(buffer);

    const kernels::Device device = GetKernelDevice(gradient.device());
    const auto transposed = PreparedWeight::PrepareForBackward(*weight_);
    const kernels::Matrix d_gates = MakeMatrixView(gates_);
    for (int64_t t = step_count() - 1; t >= 0; --t) {
      const kernels::LstmStep step = MakeStep(t);
      kernels::LaunchKernel(device, direction_count_ * step.active_count,
                            MakeKernel(gradient, [&]<typename T>() {
                              return kernels::LstmBackward<T>{step,
                                                              sequence_count(),
                                                              GetDataPointer<T>(gradient),
                                                              GetDataPointer<float>(initial_cell_),
                                                              GetDataPointer<float>(cell_),
                                                              GetDataPointer<float>(d_hidden),
                                                              GetDataPointer<float>(d_cell),
                                                              GetDataPointer<T>(gates_),
                                                              GetDataPointer<T>(d_projected)};
                            }));
      transposed.Multiply(d_gates.SliceRows(step.start, step.active_count),
                          MakeMatrixView(d_hidden).SliceRows(0, step.active_count));
    }
    AccumulateWeightGradient(*weight_, previous_hidden_, gates_);
    return {d_projected, d_hidden[0]};
  }

 private:
  int64_t sequence_count() const { return step_offsets_[1]; }
  int64_t step_count() const { return std::ssize(step_offsets_) - 1; }

  Tensor AllocateBuffer(int64_t column_count) const {
    return at::empty({direction_count_, row_count_, column_count}, weight_->working.options());
  }

  void ZeroPaddingRows(const Tensor& buffer) const {
    if (row_count_ > step_offsets_.back()) buffer.slice(-2, step_offsets_.back()).zero_();
  }

  kernels::LstmStep MakeStep(int64_t t) const {
    return {
        .width = width_,
        .token_count = row_count_,
        .direction_count = direction_count_,
        .previous_start = t == 0 ? -1 : step_offsets_[t - 1],
        .start = step_offsets_[t],
        .active_count = step_offsets_[t + 1] - step_offsets_[t],
        .next_active_count = t + 1 < step_count() ? step_offsets_[t + 2] - step_offsets_[t + 1] : 0,
        .reverse_index = GetDataPointer<int64_t>(reverse_index_)};
  }

  const Parameter* weight_;
  int64_t direction_count_;
  int64_t width_;
  int64_t row_count_;
  std::vector<int64_t> step_offsets_;
  Tensor reverse_index_;
  Tensor gates_;
  Tensor previous_hidden_;
  Tensor cell_;
  Tensor initial_cell_;
};

}  // namespace

Lstm::Lstm(Parameters& parameters, const std::string& name, int64_t input_size, int64_t width,
           int64_t direction_count)
    : input_projection_(parameters, name + ".input", input_size, direction_count * 4 * width),
      recurrent_weight_(parameters.Declare(name + ".recurrent", {direction_count, width, 4 * width},
                                           1.0F / std::sqrt(static_cast<float>(width)))) {}

Tensor Lstm::operator()(const Tensor& gates, const PackedSequences& sequences) const {
  Recurrence recurrence(*recurrent_weight_, sequences.step_offsets(), sequences.reverse_index,
                        gates.size(0));
  const Tensor output = recurrence.Forward(gates, {}, {});
  return AttachBackward(output, {gates}, [recurrence](const Tensor& gradient) {
    return std::vector{recurrence.Backward(gradient)[0]};
  });
}

Tensor Lstm::operator()(const Tensor& gates, const PackedSequences& sequences,
                        const Tensor& initial_hidden) const {
  std::vector<int64_t> step_offsets = sequences.step_offsets();
  for (int64_t& offset : step_offsets)
    offset *= initial_hidden.size(0) / sequences.sequence_count();
  Recurrence recurrence(*recurrent_weight_, std::move(step_offsets), {}, gates.size(0));
  const Tensor output = recurrence.Forward(gates, initial_hidden.detach(), {});
  return AttachBackward(output, {gates, initial_hidden}, [recurrence](const Tensor& gradient) {
    return recurrence.Backward(gradient);
  });
}

Lstm::State Lstm::Step(const Tensor& gates, const State& state) const {
  Recurrence recurrence(*recurrent_weight_, {0, gates.size(0)}, {}, gates.size(0));
  const Tensor hidden = recurrence.Forward(gates, state.hidden, state.cell);
  return {hidden, recurrence.cell()[0]};
}

}  // namespace wsdist::nn
