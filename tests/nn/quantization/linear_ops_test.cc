#include "nn/device_fixture.h"
#include "nn/layers/lstm.h"

namespace wsdist::nn {
namespace {

constexpr int64_t kInputSize = 400;
constexpr int64_t kWidth = 300;

// An LSTM that is large enough for all of its matmuls to use int8.
struct Int8LstmFixture {
  Int8LstmFixture(const std::string& precision, ExecutionMode mode)
      : device_context(InitializeDevice({.precision = precision}, -1, 1)),
        sequences(device_context, std::vector<int64_t>(60, 9)) {
    parameters.Allocate(device_context, mode);
    parameters.InitializeRandomly(1);
    at::manual_seed(1);
    input = MakeRandomTensor({sequences.row_count(), kInputSize})
                .to(device_context.dtype)
                .requires_grad_();
    output_gradient =
        MakeRandomTensor({sequences.row_count(), 2 * kWidth}).to(device_context.dtype);
  }
  Tensor operator()() const { return lstm(lstm.input_projection()(input), sequences); }

  DeviceContext device_context;
  PackedSequences sequences;
  Parameters parameters;
  Lstm lstm{parameters, "lstm", kInputSize, kWidth, 2};
  Tensor input;
  Tensor output_gradient;
};

TEST(LinearOpsTest, DefaultPrecisionTrainingIsCloseToFloat32) {
  Int8LstmFixture quantized("auto", ExecutionMode::kTraining);
  Int8LstmFixture reference("float32", ExecutionMode::kTraining);
  // Without VNNI, the quantized gradient in the weight gradient matmul has half the range.
  const double tolerance = kernels::GetMaxQuantizedWeight() == 127 ? 0.04 : 0.05;
  // The second pass adds to the first one's gradients.
  for (int pass = 0; pass < 2; ++pass) {
    const Tensor actual = quantized();
    const Tensor expected = reference();
    EXPECT_TRUE(IsNear(actual, expected, 0.04));
    actual.backward(quantized.output_gradient);
    expected.backward(reference.output_gradient);
    EXPECT_TRUE(IsNear(quantized.input.grad(), reference.input.grad(), 0.04));
    const auto reference_parameters = IndexParametersByName(reference.parameters);
    for (const auto& [name, parameter] : IndexParametersByName(quantized.parameters)) {
      EXPECT_TRUE(IsNear(parameter->gradient, reference_parameters.at(name)->gradient, tolerance))
          << name;
    }
  }
}

TEST(LinearOpsTest, DefaultPrecisionInferenceIsCloseToFloat32AfterWeightChanges) {
  const at::NoGradGuard no_grad;
  Int8LstmFixture quantized("auto", ExecutionMode::kInference);
  Int8LstmFixture reference("float32", ExecutionMode::kInference);
  for (const uint64_t seed : {2, 3}) {
    quantized.parameters.InitializeRandomly(seed);
    reference.parameters.InitializeRandomly(seed);
    EXPECT_TRUE(IsNear(quantized(), reference(), 0.04));
  }
}

}  // namespace
}  // namespace wsdist::nn
