#include "train/optimizer.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>

#include "nn/runtime/kernel_calls.h"

namespace wsdist::train {
namespace {

constexpr float kMaxGradientNorm = 5;
constexpr const char* kFirstMomentGroup = "adam/first_moment";
constexpr const char* kSecondMomentGroup = "adam/second_moment";

}  // namespace

AdamOptimizer::AdamOptimizer(nn::Parameters& parameters)
    : parameters_(&parameters),
      first_moment_(at::zeros_like(parameters.master())),
      second_moment_(at::zeros_like(parameters.master())) {}

Tensor AdamOptimizer::Step(int64_t step, double learning_rate) {
  const Tensor blocks = parameters_->working().view({-1, kernels::kFlatBlockSize});
  auto* gradient = nn::GetDataPointer<float>(parameters_->gradient());
  const Tensor norms = at::empty({blocks.size(0)}, first_moment_.options());
  kernels::LaunchKernel(nn::GetKernelDevice(norms.device()), blocks.size(0),
                        kernels::SquaredNorms{gradient, nn::GetDataPointer<float>(norms)});
  Tensor squared_norm = norms.sum();
  nn::LaunchRowKernel(blocks, [&]<typename T>() {
    using Adam = kernels::Adam<T>;
    const auto step_count = static_cast<double>(step + 1);
    const double step_size = learning_rate * std::sqrt(1 - std::pow(Adam::kBeta2, step_count)) /
                             (1 - std::pow(Adam::kBeta1, step_count));
    return Adam{static_cast<float>(step_size),
                kMaxGradientNorm,
                nn::GetDataPointer<float>(squared_norm),
                gradient,
                nn::GetDataPointer<float>(first_moment_),
                nn::GetDataPointer<float>(second_moment_),
                nn::GetDataPointer<float>(parameters_->master()),
                nn::GetDataPointer<T>(blocks)};
  });
  parameters_->MarkGradientsZero();
  return squared_norm;
}

void AdamOptimizer::Save(store::ArtifactWriter& file) const {
  parameters_->Save(file);
  parameters_->Write(file, kFirstMomentGroup, first_moment_);
  parameters_->Write(file, kSecondMomentGroup, second_moment_);
}

void AdamOptimizer::Load(const store::ArtifactReader& file) {
  parameters_->Load(file);
  parameters_->Read(file, kFirstMomentGroup, first_moment_);
  parameters_->Read(file, kSecondMomentGroup, second_moment_);
}

}  // namespace wsdist::train
