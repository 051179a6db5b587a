#pragma once

#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "nn/runtime/parameters.h"

// Runs a test on each available device and precision, against LibTorch on the CPU in float32.
namespace wsdist::nn {

struct TestDevice {
  std::string name;
  int gpu = -1;
  std::string precision;
};

inline std::ostream& operator<<(std::ostream& out, const TestDevice& device) {
  return out << device.name;
}

inline std::vector<TestDevice> GetTestDevices() {
  std::vector<TestDevice> devices{{"CpuFloat32", -1, "float32"}};
  if (kernels::CpuSupportsBfloat16()) devices.push_back({"CpuBfloat16", -1, "bfloat16"});
  if (CountUsableGpus({}) == 0) return devices;
  devices.push_back({"CudaFloat32", 0, "float32"});
  if (InitializeDevice({}, 0, 1).dtype == at::kBFloat16) {
    devices.push_back({"CudaBfloat16", 0, "bfloat16"});
  }
  return devices;
}

#define WSDIST_ON_EACH_DEVICE(Suite)                                                     \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(::wsdist::nn::GetTestDevices()), \
                           testing::PrintToStringParamName())

inline Tensor CopyToHostFloat(const Tensor& tensor) {
  return tensor.detach().to(at::kCPU, at::kFloat);
}

// Returns normal samples that are exact in bfloat16, so that both implementations get equal inputs.
inline Tensor MakeRandomTensor(at::IntArrayRef shape, double stddev = 1) {
  return at::randn(shape).mul(stddev).to(at::kBFloat16).to(at::kFloat);
}

// Checks that max |actual - expected| <= relative_tolerance * max |expected|.
inline testing::AssertionResult IsNear(const Tensor& actual, const Tensor& expected,
                                       double relative_tolerance) {
  if (!actual.defined() || actual.sizes() != expected.sizes()) {
    return testing::AssertionFailure() << "the shape is not " << expected.sizes();
  }
  const auto error =
      CopyToHostFloat(actual).sub(CopyToHostFloat(expected)).abs().max().item<double>();
  const auto scale = CopyToHostFloat(expected).abs().max().item<double>();
  if (error <= relative_tolerance * scale) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "max error " << error << " at max magnitude " << scale;
}

inline std::map<std::string, const Parameter*> IndexParametersByName(Parameters& parameters) {
  std::map<std::string, const Parameter*> parameters_by_name;
  parameters.Assign([&](const Parameter& parameter) {
    parameters_by_name[parameter.name] = &parameter;
    return parameter.master;
  });
  return parameters_by_name;
}

class DeviceTest : public testing::TestWithParam<TestDevice> {
 protected:
  // Uses one thread, because synchronization would dominate on tensors this small.
  DeviceTest()
      : device_context(InitializeDevice({.precision = GetParam().precision}, GetParam().gpu, 1)) {
    at::manual_seed(1);
  }

  double GetTolerance() const { return device_context.dtype == at::kFloat ? 1e-4 : 3e-2; }
  testing::AssertionResult IsClose(const Tensor& actual, const Tensor& expected) const {
    return IsNear(actual, expected, GetTolerance());
  }

  // One input, once for the code under test and once for the reference.
  struct TensorPair {
    Tensor actual;
    Tensor reference;
  };
  TensorPair MakeInputPair(const Tensor& values) const {
    return {values.to(device_context.activation_options()).clone().requires_grad_(),
            values.clone().requires_grad_()};
  }

  // Allocates `parameters` with random values, and copies them to `weights`.
  void AllocateRandomParameters(double stddev = 0.2) {
    parameters.Allocate(device_context, ExecutionMode::kTraining);
    parameters.Assign([&](const Parameter& parameter) {
      return (weights[parameter.name] = MakeRandomTensor(parameter.shape, stddev).requires_grad_())
          .detach();
    });
  }

  // Compares two outputs, and then the gradients of a random sum of their values.
  void ExpectSameOutputAndGradients(const Tensor& actual, const Tensor& expected,
                                    const std::vector<TensorPair>& inputs) {
    ASSERT_TRUE(IsClose(actual, expected));
    const Tensor output_gradient = MakeRandomTensor(expected.sizes());
    actual.backward(output_gradient.to(actual.options()).clone());
    expected.backward(output_gradient);
    for (size_t i = 0; i < inputs.size(); ++i) {
      EXPECT_TRUE(IsClose(inputs[i].actual.grad(), inputs[i].reference.grad())) << "input " << i;
    }
    if (weights.empty()) return;
    for (const auto& [name, parameter] : IndexParametersByName(parameters)) {
      EXPECT_TRUE(IsClose(parameter->gradient, weights.at(name).grad())) << name;
    }
  }

  DeviceContext device_context;
  Parameters parameters;
  std::map<std::string, Tensor> weights;
};

}  // namespace wsdist::nn
