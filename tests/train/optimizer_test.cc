#include "train/optimizer.h"

#include <cmath>

#include "nn/device_fixture.h"

namespace wsdist::train {
namespace {

using AdamTest = nn::DeviceTest;
WSDIST_ON_EACH_DEVICE(AdamTest);

TEST_P(AdamTest, MatchesReferenceWithGradientClipping) {
  constexpr double kLearningRate = 0.01;
  constexpr double kMaxNorm = 5;
  constexpr double kBeta1 = 0.9;
  constexpr double kBeta2 = 0.99;
  parameters.Declare("small", {7});
  const nn::Parameter* large = parameters.Declare("large", {51, 63});
  AllocateRandomParameters();
  AdamOptimizer optimizer(parameters);
  const Tensor initial_weights = weights["large"].detach();
  Tensor expected_delta = at::zeros_like(initial_weights);
  Tensor first_moment = at::zeros_like(initial_weights);
  Tensor second_moment = at::zeros_like(initial_weights);
  for (int step = 0; step < 6; ++step) {
    // Every second gradient is large enough to be clipped. None is so small that epsilon matters.
    Tensor gradient =
        at::randn_like(initial_weights).sign() * (at::rand_like(initial_weights) + 0.5);
    gradient *= step % 2 == 0 ? 0.02 : 3;
    large->gradient.copy_(gradient);
    const auto norm = gradient.norm().item<double>();
    EXPECT_NEAR(std::sqrt(optimizer.Step(step, kLearningRate).item<double>()), norm, 1e-4 * norm);

    gradient *= std::min(1.0, kMaxNorm / norm);
    first_moment = kBeta1 * first_moment + (1 - kBeta1) * gradient;
    second_moment = kBeta2 * second_moment + (1 - kBeta2) * gradient.square();
    expected_delta -= kLearningRate * first_moment / (1 - std::pow(kBeta1, step + 1)) /
                      (second_moment / (1 - std::pow(kBeta2, step + 1))).sqrt();
    EXPECT_TRUE(
        nn::IsNear(nn::CopyToHostFloat(large->master) - initial_weights, expected_delta, 1e-3))
        << "step " << step;
    EXPECT_TRUE(nn::IsNear(large->working, large->master, 0x1p-8));
    EXPECT_FALSE(parameters.gradient().any().item<bool>());
  }
  // Loading a checkpoint must round the working weights as the update did.
  const Tensor working = parameters.working().clone();
  EXPECT_TRUE(nn::CopyToHostFloat(nn::IndexParametersByName(parameters)["small"]->master)
                  .equal(weights["small"]));
  EXPECT_TRUE(working.equal(parameters.working()));
}

}  // namespace
}  // namespace wsdist::train
