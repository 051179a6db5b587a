#include <ATen/ops/ones.h>
#include <cuda_runtime.h>
#include <gmock/gmock.h>

#include <thread>

#include "nn/runtime/device_context.h"
#include "nn/runtime/kernel_calls.h"

// Mistakes that a real GPU punishes, made through the product's own kernels and matmul.
namespace wsdist::simulated_gpu {
namespace {

using testing::HasSubstr;

auto ThrowsWith(const char* text) {
  return testing::ThrowsMessage<std::exception>(HasSubstr(text));
}

class CudaPlantedFaultTest : public testing::Test {
 protected:
  static constexpr int64_t kRowCount = 4;
  static constexpr int64_t kWidth = 40;

  Tensor MakeMatrix(int64_t rows, int64_t columns) const {
    return at::ones({rows, columns}, compute.float_options());
  }

  // Adds `row_bias` to `width` columns of each row of `values`.
  void AddBias(const float* row_bias, int64_t width) const {
    auto* data = nn::GetDataPointer<float>(values);
    kernels::LaunchKernel(
        nn::GetKernelDevice(compute.device), kRowCount,
        kernels::AddBias<float>{width, row_bias, kernels::Activation::kNone, data, data});
  }

  // Multiplies `left` by a matrix of ones.
  Tensor Multiply(const kernels::Matrix& left) const {
    const Tensor right = MakeMatrix(kWidth, 8);
    Tensor output = MakeMatrix(kRowCount, 8);
    kernels::Multiply(nn::GetKernelDevice(compute.device), left, nn::MakeMatrixView(right),
                      nn::MakeMatrixView(output));
    return output;
  }

  nn::DeviceContext compute = nn::InitializeDevice({.precision = "float32"}, 1, 1);
  Tensor values = MakeMatrix(kRowCount, kWidth);
  Tensor bias_storage = MakeMatrix(2, kWidth);
  const float* bias = nn::GetDataPointer<float>(bias_storage);
};

TEST_F(CudaPlantedFaultTest, AcceptsCorrectCalls) {
  AddBias(bias, kWidth);
  EXPECT_THAT(nn::CopyToHost<float>(Multiply(nn::MakeMatrixView(values))),
              testing::Each(2 * kWidth));
}

TEST_F(CudaPlantedFaultTest, DetectsHostTensorInOperator) {
  const Tensor host_index = at::ones({2}, at::kLong);
  EXPECT_THAT([&] { values.index_select(0, host_index); }, ThrowsWith("same device"));
}

TEST_F(CudaPlantedFaultTest, DetectsHostTensorInKernelAndMatmul) {
  const Tensor host = values.cpu();
  EXPECT_THAT([&] { AddBias(nn::GetDataPointer<float>(host), kWidth); },
              ThrowsWith("load outside"));
  EXPECT_THAT([&] { Multiply(nn::MakeMatrixView(host)); }, ThrowsWith("B lies outside"));
}

TEST_F(CudaPlantedFaultTest, DetectsHostReadOfDeviceMemory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(std::exit(static_cast<int>(*bias)), "host code accessed device memory");
}

TEST_F(CudaPlantedFaultTest, DetectsWrongLeadingDimension) {
  kernels::Matrix left = nn::MakeMatrixView(values);
  left.row_stride = kWidth - 1;
  EXPECT_THAT([&] { Multiply(left); }, ThrowsWith("the leading dimension of B"));
  left.row_stride = kWidth + 1;
  EXPECT_THAT([&] { Multiply(left); }, ThrowsWith("B lies outside"));
}

TEST_F(CudaPlantedFaultTest, DetectsRowOverrunAndNamesTheKernel) {
  EXPECT_THAT([&] { AddBias(bias, kWidth + 1); },
              testing::AllOf(ThrowsWith("outside the allocations"), ThrowsWith("AddBias")));
}

TEST_F(CudaPlantedFaultTest, DetectsUseAfterFree) {
  bias_storage.reset();
  EXPECT_THAT([&] { AddBias(bias, kWidth); }, ThrowsWith("outside the allocations"));
}

TEST_F(CudaPlantedFaultTest, DetectsThreadThatDidNotSelectTheDevice) {
  std::jthread([&] {
    EXPECT_THAT([&] { AddBias(bias, kWidth); }, ThrowsWith("of the current device"));
  }).join();
}

TEST(CudaLaunchTest, RejectsLaunchesPastTheLimits) {
  const auto launch = [](dim3 grid, dim3 block) {
    const cudaLaunchConfig_t config{grid, block, nullptr};
    return cudaLaunchKernelEx(&config, +[] {});
  };
  EXPECT_EQ(launch(2, 1024), cudaSuccess);
  EXPECT_EQ(launch(2, 1025), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch(0, 32), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch({1, 65536}, 32), cudaErrorInvalidConfiguration);
}

TEST(CudaLaunchTest, DetectsDivergentShuffle) {
  const cudaLaunchConfig_t config{1, 32, nullptr};
  const auto kernel = [] {
    if (threadIdx.x < 16) __shfl_xor_sync(~0U, 1, 16);
  };
  const cudaError_t error = cudaLaunchKernelEx(&config, +kernel);
  EXPECT_THAT(cudaGetErrorString(error), HasSubstr("from a lane that does not execute it"));
}

}  // namespace
}  // namespace wsdist::simulated_gpu
