#pragma once

#include <memory>

#include "kernels/common/matmul.h"

// Unbatched matmuls through oneDNN. Compiling a shape takes about a millisecond, so callers round
// up their row counts to limit the number of shapes.
namespace wsdist::kernels {

// Operations that are fused into the output of a matmul.
struct Epilogue {
  bool accumulate = false;
  const float* bias = nullptr;
};

void MultiplyOnCpu(const Matrix& left, const Matrix& right, const Matrix& output,
                   const Epilogue& epilogue);

// A copy of a right operand, in the layout that oneDNN's kernels read.
class CpuPackedMatrix {
 public:
  CpuPackedMatrix(const Matrix& source, DataType left_type);
  void Multiply(const Matrix& left, const Matrix& output, const Epilogue& epilogue) const;

 private:
  struct PackedData;
  std::shared_ptr<const PackedData> packed_data_;
};

// Returns whether int8 matmuls outweigh the cost of quantization. With AMX, bfloat16 is faster.
bool CpuPrefersInt8();

}  // namespace wsdist::kernels
