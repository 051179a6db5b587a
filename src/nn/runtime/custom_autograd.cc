#include "nn/runtime/custom_autograd.h"

#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/custom_function.h>

#include <utility>

namespace wsdist::nn {
namespace {

using torch::autograd::AutogradContext;

struct BackwardClosure : torch::CustomClassHolder {
  at::Tensor output;
  BackwardFunction backward;
};

// LibTorch requires these method names.
struct KernelFunction : torch::autograd::Function<KernelFunction> {
  static at::Tensor forward(AutogradContext* context,
                            const c10::intrusive_ptr<BackwardClosure>& closure,
                            const at::Tensor& /*anchor*/, at::TensorList /*inputs*/) {
    context->saved_data["closure"] = c10::IValue::make_capsule(closure);
    // Returns a new handle, to avoid a reference cycle if the closure captures the output.
    return std::exchange(closure->output, {}).variable_data();
  }

  static std::vector<at::Tensor> backward(AutogradContext* context,
                                          const std::vector<at::Tensor>& gradients) {
    const auto capsule = context->saved_data["closure"].toCapsule();
    const BackwardFunction backward_function =
        std::exchange(static_cast<BackwardClosure&>(*capsule).backward, {});
    std::vector<at::Tensor> results = backward_function(gradients[0].contiguous());
    results.insert(results.begin(), 2, at::Tensor());
    return results;
  }
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

at::Tensor AttachBackward(const at::Tensor& output, const std::vector<at::Tensor>& inputs,
                          BackwardFunction backward) {
  if (!at::GradMode::is_enabled()) return output;
  // Makes the output require a gradient even if it depends only on parameters.
  static const at::Tensor kAnchor = at::zeros({}).requires_grad_();
  const auto closure = c10::make_intrusive<BackwardClosure>();
  closure->output = output;
  closure->backward = std::move(backward);
  return KernelFunction::apply(closure, kAnchor, at::TensorList(inputs));
}

}  // namespace wsdist::nn
