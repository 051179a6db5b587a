#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "kernels/common/device.h"

// Matrix multiplication: oneDNN on the CPU, where it is several times faster than LibTorch's BLAS,
// and cuBLAS on CUDA. Accumulators are always float32 or int32.
namespace wsdist::kernels {

// A view of a matrix or a batch of matrices. Strides are in elements, and either `row_stride` or
// `column_stride` is 1.
struct Matrix {
  void* data = nullptr;
  DataType type = DataType::kFloat32;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
  int64_t batch_size = 1;
  int64_t batch_stride = 0;

  Matrix Transpose() const;
  Matrix SliceRows(int64_t begin, int64_t count) const;
  Matrix GetBatchEntry(int64_t index) const;
};

// output = left * right, or += with `accumulate`.
void Multiply(const Device& device, const Matrix& left, const Matrix& right, const Matrix& output,
              bool accumulate = false);

// A right operand for repeated matmuls. On the CPU it holds a copy in oneDNN's packed layout. On
// CUDA it holds the view, whose memory must outlive this object.
class PackedMatrix {
 public:
  PackedMatrix(const Device& device, const Matrix& right);
  void Multiply(const Device& device, const Matrix& left, const Matrix& output) const;

 private:
  struct Packed;
  Matrix right_;
  std::shared_ptr<const Packed> packed_;
};

// Return whether this CPU has matmul instructions for the type, subject to ONEDNN_MAX_CPU_ISA.
bool CpuSupportsBfloat16();
bool CpuSupportsInt8();
// Returns the maximum magnitude of an int8 value in the right operand of a matmul.
float GetMaxQuantizedWeight();

std::string GetOneDnnVersion();

}  // namespace wsdist::kernels
