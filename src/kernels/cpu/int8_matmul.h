#pragma once

#include <vector>

#include "kernels/cpu/cpu_matmul.h"

// CPU matmuls of float32 or bfloat16 matrices that are computed in int8, at twice the throughput.
// Each left row and each right column has its own scale and is quantized to [-127, 127]. Without
// VNNI, right columns are quantized to [-63, 63].
namespace wsdist::kernels {

// Selects the operand that holds a gradient. Most gradient values are far below the quantization
// scale, so they get stochastic rounding, which is unbiased. Other values are rounded to nearest.
enum class Dither : uint8_t { kNeither, kLeft, kRight };

// Balances the range of each inner index between `left` and `right` before quantizing, so that
// outlier channels or tokens do not reduce the resolution of the others.
void MultiplyInt8(const Matrix& left, const Matrix& right, const Matrix& output, Dither dither,
                  const Epilogue& epilogue = {});

// A quantized right operand for repeated matmuls, for inputs whose channels have similar ranges.
// Without dither, an output row depends only on the corresponding input row.
class Int8Matrix {
 public:
  explicit Int8Matrix(const Matrix& right);
  void Multiply(const Matrix& left, const Matrix& output, Dither dither,
                const float* bias = nullptr) const;

 private:
  struct BatchEntry {
    CpuPackedMatrix quantized;
    std::vector<float> scales;
  };
  std::vector<BatchEntry> entries_;
};

}  // namespace wsdist::kernels
