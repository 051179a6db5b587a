#include "kernels/cpu/int8_matmul.h"

#include <gtest/gtest.h>
#include <omp.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "base/random.h"

namespace wsdist::kernels {
namespace {

// Uniform in [-1, 1), in row-major or column-major order.
class RandomMatrix {
 public:
  RandomMatrix(int64_t rows, int64_t columns, bool is_column_major = false)
      : values(rows * columns),
        matrix{values.data(),
               DataType::kFloat32,
               rows,
               columns,
               is_column_major ? 1 : columns,
               is_column_major ? rows : 1} {
    base::Random random(rows, columns);
    for (float& value : values) value = 2 * random.Uniform() - 1;
  }
  float& operator()(int64_t i, int64_t j) {
    return values[i * matrix.row_stride + j * matrix.column_stride];
  }

  std::vector<float> values;
  Matrix matrix;
};

double ComputeRelativeError(const RandomMatrix& actual, const RandomMatrix& expected) {
  double error = 0;
  double squared_norm = 0;
  for (size_t i = 0; i < actual.values.size(); ++i) {
    error += std::pow(actual.values[i] - expected.values[i], 2);
    squared_norm += std::pow(expected.values[i], 2);
  }
  return std::sqrt(error / squared_norm);
}

class Int8MatmulTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!CpuSupportsInt8()) GTEST_SKIP() << "this CPU has no int8 matmul instructions";
    omp_set_num_threads(1);
  }
  double ComputeMatmulError(const RandomMatrix& left, const RandomMatrix& right) {
    Multiply({}, left.matrix, right.matrix, expected.matrix);
    return ComputeRelativeError(actual, expected);
  }

  // Odd sizes, and large enough for the multithreaded path.
  static constexpr int64_t kRowCount = 301;
  static constexpr int64_t kInnerSize = 203;
  static constexpr int64_t kColumnCount = 277;
  const double tolerance = GetMaxQuantizedWeight() == 127 ? 0.01 : 0.015;
  RandomMatrix actual{kRowCount, kColumnCount};
  RandomMatrix expected{kRowCount, kColumnCount};
};

TEST_F(Int8MatmulTest, MatchesFloat32ForEveryLayout) {
  for (const bool is_left_column_major : {false, true}) {
    for (const bool is_right_column_major : {false, true}) {
      const RandomMatrix left(kRowCount, kInnerSize, is_left_column_major);
      const RandomMatrix right(kInnerSize, kColumnCount, is_right_column_major);
      for (const Dither dither : {Dither::kNeither, Dither::kLeft, Dither::kRight}) {
        MultiplyInt8(left.matrix, right.matrix, actual.matrix, dither);
        EXPECT_LT(ComputeMatmulError(left, right), tolerance);
        Int8Matrix(right.matrix).Multiply(left.matrix, actual.matrix, dither);
        EXPECT_LT(ComputeMatmulError(left, right), tolerance);
      }
    }
  }
}

TEST_F(Int8MatmulTest, AddsBiasAndAccumulates) {
  const RandomMatrix left(kRowCount, kInnerSize);
  const RandomMatrix right(kInnerSize, kColumnCount);
  const RandomMatrix bias(1, kColumnCount);
  const Epilogue epilogue{.accumulate = true, .bias = bias.values.data()};
  MultiplyInt8(left.matrix, right.matrix, actual.matrix, Dither::kNeither, epilogue);
  MultiplyOnCpu(left.matrix, right.matrix, expected.matrix, epilogue);
  EXPECT_LT(ComputeRelativeError(actual, expected), tolerance);
}

TEST_F(Int8MatmulTest, OutlierAndZeroChannelsPreserveAccuracy) {
  RandomMatrix left(kRowCount, kInnerSize);
  RandomMatrix right(kInnerSize, kColumnCount);
  for (int64_t i = 0; i < kRowCount; ++i) left(i, 7) *= 1000, left(i, 9) *= 1000;
  for (int64_t j = 0; j < kColumnCount; ++j) right(7, j) /= 1000, right(9, j) = 0;
  MultiplyInt8(left.matrix, right.matrix, actual.matrix, Dither::kNeither);
  EXPECT_LT(ComputeMatmulError(left, right), tolerance);
}

TEST_F(Int8MatmulTest, MaxQuantizedValuesDoNotSaturate) {
  for (const float sign : {1.0F, -1.0F}) {
    RandomMatrix left(kRowCount, kInnerSize);
    RandomMatrix right(kInnerSize, kColumnCount);
    std::ranges::fill(left.values, 1.0F);
    std::ranges::fill(right.values, sign);
    MultiplyInt8(left.matrix, right.matrix, actual.matrix, Dither::kNeither);
    EXPECT_LT(ComputeMatmulError(left, right), 1e-5);
    Int8Matrix(right.matrix).Multiply(left.matrix, actual.matrix, Dither::kNeither);
    EXPECT_LT(ComputeMatmulError(left, right), 1e-5);
  }
}

TEST_F(Int8MatmulTest, ZeroInputGivesZeroOutput) {
  RandomMatrix left(kRowCount, kInnerSize);
  std::ranges::fill(left.values, 0.0F);
  MultiplyInt8(left.matrix, RandomMatrix(kInnerSize, kColumnCount).matrix, actual.matrix,
               Dither::kLeft);
  EXPECT_EQ(actual.values, std::vector<float>(kRowCount * kColumnCount));
}

// The input resembles a softmax gradient, in which many small values cancel one large value.
TEST_F(Int8MatmulTest, DitherPreservesMeanOfValuesBelowScale) {
  constexpr float kSmall = 0.001F;
  RandomMatrix left(kRowCount, kInnerSize);
  RandomMatrix right(kInnerSize, kColumnCount);
  std::ranges::fill(left.values, kSmall);
  std::ranges::fill(right.values, 1.0F);
  for (int64_t i = 0; i < kRowCount; ++i) left(i, i % kInnerSize) = -1;
  const auto compute_mean = [&](Dither dither) {
    Int8Matrix(right.matrix).Multiply(left.matrix, actual.matrix, dither);
    return std::accumulate(actual.values.begin(), actual.values.end(), 0.0) /
           (kRowCount * kColumnCount);
  };
  EXPECT_NEAR(compute_mean(Dither::kNeither), -1, 1e-4);
  EXPECT_NEAR(compute_mean(Dither::kLeft), (kInnerSize - 1) * kSmall - 1, 0.005);
}

TEST_F(Int8MatmulTest, ResultIsIndependentOfThreadCount) {
  const RandomMatrix left(kRowCount, kInnerSize, true);
  const RandomMatrix right(kInnerSize, kColumnCount, true);
  MultiplyInt8(left.matrix, right.matrix, expected.matrix, Dither::kRight);
  omp_set_num_threads(3);
  MultiplyInt8(left.matrix, right.matrix, actual.matrix, Dither::kRight);
  EXPECT_EQ(actual.values, expected.values);
}

TEST_F(Int8MatmulTest, PrequantizedMatrixIsBatchInvariant) {
  const RandomMatrix left(kRowCount, kInnerSize);
  const Int8Matrix right(RandomMatrix(kInnerSize, kColumnCount).matrix);
  right.Multiply(left.matrix, expected.matrix, Dither::kNeither);
  for (int64_t i = 0; i < kRowCount; ++i) {
    right.Multiply(left.matrix.SliceRows(i, 1), actual.matrix.SliceRows(i, 1), Dither::kNeither);
  }
  EXPECT_EQ(actual.values, expected.values);
}

}  // namespace
}  // namespace wsdist::kernels
