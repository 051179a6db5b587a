#include "nn/runtime/parameters.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/random.h"
#include "nn/runtime/custom_autograd.h"
#include "nn/runtime/kernel_calls.h"
#include "store/artifact.h"

namespace wsdist::nn {
namespace {

Tensor GetParameterView(const Tensor& flat, const Parameter& parameter) {
  return flat.narrow(0, parameter.offset, c10::multiply_integers(parameter.shape))
      .view(parameter.shape);
}

// Training smaller matrices in int8 would save little time and slightly increase the loss.
bool IsLargeMatrix(const Parameter& parameter) {
  constexpr int64_t kMaxSmallDimension = 256;
  const auto& shape = parameter.shape;
  return shape.size() > 1 && std::min(shape.back(), shape[shape.size() - 2]) > kMaxSmallDimension;
}

std::span<float> GetFloatSpan(const Tensor& host) {
  return {host.data_ptr<float>(), static_cast<size_t>(host.numel())};
}

}  // namespace

Tensor Parameter::GetAutogradView() const {
  return AttachBackward(master, {}, [this](const Tensor& incoming_gradient) {
    GetMutableGradient().add_(incoming_gradient);
    return std::vector<Tensor>{};
  });
}

const Tensor& Parameter::GetMutableGradient() const {
  gradient_is_zero = false;
  return gradient;
}

const Parameter* Parameters::Declare(std::string name, std::vector<int64_t> shape,
                                     float initial_range) {
  Parameter& parameter = parameters_.emplace_back();
  parameter.name = std::move(name);
  parameter.shape = std::move(shape);
  parameter.initial_range = initial_range;
  return &parameter;
}

void Parameters::Allocate(const DeviceContext& device_context, ExecutionMode mode) {
  constexpr int64_t kAlignment = 64;
  int64_t size = 0;
  for (Parameter& parameter : parameters_) {
    parameter.offset = size;
    size += RoundUp(c10::multiply_integers(parameter.shape), kAlignment);
  }
  size = RoundUp(size, kernels::kFlatBlockSize);
  master_ = at::zeros({size}, device_context.float_options());
  working_ = master_.to(device_context.dtype);
  if (mode == ExecutionMode::kTraining)
    gradient_ = at::zeros({size + kernels::kFlatBlockSize}, device_context.float_options());
  for (Parameter& parameter : parameters_) {
    parameter.master = GetParameterView(master_, parameter);
    parameter.working = GetParameterView(working_, parameter);
    parameter.allows_int8 =
        device_context.use_int8 && (mode == ExecutionMode::kInference || IsLargeMatrix(parameter));
    if (mode == ExecutionMode::kTraining)
      parameter.gradient = GetParameterView(gradient_, parameter);
  }
  MarkGradientsZero();
}

void Parameters::InitializeRandomly(uint64_t seed) {
  Assign([seed](const Parameter& parameter) {
    base::Random random(seed, "initial", parameter.name);
    Tensor values = at::empty(parameter.shape);
    for (float& value : GetFloatSpan(values)) {
      value = (2 * random.Uniform() - 1) * parameter.initial_range;
    }
    return values;
  });
}

void Parameters::Assign(const std::function<Tensor(const Parameter&)>& get_value) {
  for (const Parameter& parameter : parameters_) parameter.master.copy_(get_value(parameter));
  RefreshWorkingWeights();
}

void Parameters::Write(store::ArtifactWriter& file, const std::string& group,
                       const Tensor& flat) const {
  for (const Parameter& parameter : parameters_) {
    WriteTensor(file, group + "/" + parameter.name, GetParameterView(flat, parameter));
  }
}

void Parameters::Read(const store::ArtifactReader& file, const std::string& group,
                      const Tensor& flat) const {
  for (const Parameter& parameter : parameters_) {
    GetParameterView(flat, parameter).copy_(ReadTensor(file, group + "/" + parameter.name));
  }
}

void Parameters::Save(store::ArtifactWriter& file) const { Write(file, kWeightsGroup, master_); }

void Parameters::Load(const store::ArtifactReader& file) {
  Read(file, kWeightsGroup, master_);
  RefreshWorkingWeights();
}

int64_t Parameters::element_count() const {
  int64_t total = 0;
  for (const Parameter& parameter : parameters_) total += parameter.master.numel();
  return total;
}

void Parameters::MarkGradientsZero() {
  for (const Parameter& parameter : parameters_) parameter.gradient_is_zero = true;
}

// Rounds as the optimizer's kernel does. Otherwise a resumed run would break ties differently.
void Parameters::RefreshWorkingWeights() {
  LaunchRowKernel(working_.view({-1, kernels::kFlatBlockSize}), [&]<typename T>() {
    return kernels::CastWeights<T>{GetDataPointer<float>(master_), GetDataPointer<T>(working_)};
  });
  for (const Parameter& parameter : parameters_) {
    parameter.packed.reset();
    parameter.quantized.reset();
    parameter.fused_embedding_table.reset();
  }
}

void WriteTensor(store::ArtifactWriter& file, const std::string& name, const Tensor& tensor) {
  const Tensor host = tensor.to(at::kCPU, at::kFloat).contiguous();
  file.Write<float>(name, GetFloatSpan(host), {host.sizes().data(), host.sizes().size()});
}

Tensor ReadTensor(const store::ArtifactReader& file, const std::string& name) {
  Tensor host = at::empty(file.GetShape(name));
  file.ReadInto<float>(name, GetFloatSpan(host));
  return host;
}

}  // namespace wsdist::nn
