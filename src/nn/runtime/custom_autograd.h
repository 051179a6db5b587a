#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

namespace wsdist::nn {

// Maps the output's contiguous gradient to the input gradients. Parameter gradients are accumulated
// directly into the flat buffer instead of being returned. The function runs once, so it may
// overwrite the tensors that it captures.
using BackwardFunction = std::function<std::vector<at::Tensor>(const at::Tensor&)>;

// Adds `output`, which custom kernels computed from `inputs`, to LibTorch's autograd graph.
at::Tensor AttachBackward(const at::Tensor& output, const std::vector<at::Tensor>& inputs,
                          BackwardFunction backward);

}  // namespace wsdist::nn
