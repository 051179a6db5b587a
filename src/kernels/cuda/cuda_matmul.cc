#include <cublas_v2.h>

#include <stdexcept>
#include <string>

#include "kernels/cuda/cuda_calls.h"

namespace wsdist::kernels {
namespace {

cudaDataType_t GetCudaDataType(const Matrix& matrix) {
  return matrix.type == DataType::kBfloat16 ? CUDA_R_16BF : CUDA_R_32F;
}

// cuBLAS is column-major, so it interprets a row-major matrix as its transpose.
cublasOperation_t GetOperation(const Matrix& matrix) {
  return matrix.column_stride == 1 && matrix.row_stride >= matrix.columns ? CUBLAS_OP_N
                                                                          : CUBLAS_OP_T;
}

int GetLeadingDimension(const Matrix& matrix) {
  return static_cast<int>(GetOperation(matrix) == CUBLAS_OP_N ? matrix.row_stride
                                                              : matrix.column_stride);
}

}  // namespace

void MultiplyOnCuda(const Device& device, const Matrix& left, const Matrix& right,
                    const Matrix& output, bool accumulate) {
  const float alpha = 1;
  const float beta = accumulate ? 1 : 0;
  const cublasStatus_t status = cublasGemmStridedBatchedEx(
      static_cast<cublasHandle_t>(device.blas), GetOperation(right), GetOperation(left),
      static_cast<int>(output.columns), static_cast<int>(output.rows),
      static_cast<int>(left.columns), &alpha, right.data, GetCudaDataType(right),
      GetLeadingDimension(right), right.batch_stride, left.data, GetCudaDataType(left),
      GetLeadingDimension(left), left.batch_stride, &beta, output.data, GetCudaDataType(output),
      static_cast<int>(output.row_stride), output.batch_stride, static_cast<int>(output.batch_size),
      CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("a cuBLAS matmul failed: ") +
                             cublasGetStatusString(status));
  }
}

}  // namespace wsdist::kernels
