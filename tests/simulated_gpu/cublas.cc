#include <ATen/core/Tensor.h>
#include <ATen/ops/bmm.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>
#include <cublas_v2.h>

#include <algorithm>
#include <string>
#include <utility>

#include "simulated_gpu/cuda_runtime_state.h"
#include "simulated_gpu/device_memory.h"
#include "simulated_gpu/options.h"

namespace wsdist::simulated_gpu {
namespace {

thread_local std::string last_status_message;

cublasStatus_t RecordStatus(cublasStatus_t status, std::string message) {
  last_status_message = std::move(message);
  return status;
}

// A batch of column-major matrices, as they are stored.
struct Operand {
  const char* name;
  const void* data;
  cudaDataType_t type;
  int64_t rows;
  int64_t columns;
  int64_t leading_dimension;
  int64_t batch_stride;
  int64_t batch_count;

  at::ScalarType scalar_type() const { return type == CUDA_R_16BF ? at::kBFloat16 : at::kFloat; }

  cublasStatus_t Validate() const {
    if (leading_dimension < std::max<int64_t>(rows, 1)) {
      return RecordStatus(CUBLAS_STATUS_INVALID_VALUE,
                          std::string("the leading dimension of ") + name + " is below its rows");
    }
    if (rows * columns * batch_count == 0) return CUBLAS_STATUS_SUCCESS;
    const size_t element_size = at::elementSize(scalar_type());
    const int64_t extent =
        (batch_count - 1) * batch_stride + (columns - 1) * leading_dimension + rows;
    if (reinterpret_cast<uintptr_t>(data) % element_size != 0 ||
        !DeviceMemory::GetInstance().Contains(data, extent * element_size, GetCurrentDevice())) {
      return RecordStatus(
          CUBLAS_STATUS_EXECUTION_FAILED,
          std::string(name) + " lies outside the allocations of the current device");
    }
    return CUBLAS_STATUS_SUCCESS;
  }

  // [batch_count, columns, rows], which is row-major.
  at::Tensor ViewTransposed() const {
    return at::from_blob(DeviceMemory::GetInstance().Translate(data), {batch_count, columns, rows},
                         {batch_stride, leading_dimension, 1}, scalar_type());
  }
};

cublasStatus_t Multiply(const Operand& a, bool transpose_a, const Operand& b, bool transpose_b,
                        const Operand& c, float alpha, float beta) {
  if (a.type != b.type || (a.type == CUDA_R_32F && c.type != CUDA_R_32F)) {
    return RecordStatus(CUBLAS_STATUS_NOT_SUPPORTED, "unsupported combination of data types");
  }
  if (a.type == CUDA_R_16BF && GetOptions().compute_capability < 80) {
    return RecordStatus(CUBLAS_STATUS_ARCH_MISMATCH, "bfloat16 needs compute capability 8.0");
  }
  for (const Operand* operand : {&a, &b, &c}) {
    if (const auto status = operand->Validate(); status != CUBLAS_STATUS_SUCCESS) return status;
  }
  if (c.batch_count > 1 && c.batch_stride < (c.columns - 1) * c.leading_dimension + c.rows) {
    return RecordStatus(CUBLAS_STATUS_INVALID_VALUE, "the matrices of C overlap");
  }
  if (c.rows * c.columns * c.batch_count == 0) return CUBLAS_STATUS_SUCCESS;

  SynchronizeStream();
  const c10::InferenceMode inference_mode;
  const auto load = [](const Operand& operand, bool transpose) {
    const at::Tensor matrices = operand.ViewTransposed().to(at::kFloat);
    return transpose ? matrices.transpose(1, 2) : matrices;
  };
  const at::Tensor result = at::bmm(load(b, transpose_b), load(a, transpose_a))
                                .mul_(IsFaultActive("wrong_matmul") ? 2 * alpha : alpha);
  const at::Tensor output = c.ViewTransposed();
  if (beta != 0) result.add_(output, beta);  // Otherwise C need not be initialized.
  output.copy_(result);
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace
}  // namespace wsdist::simulated_gpu

namespace simulator = wsdist::simulated_gpu;

const char* cublasGetStatusString(cublasStatus_t /*status*/) {
  return simulator::last_status_message.c_str();
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation, int m,
    int n, int k, const void* alpha, const void* a, cudaDataType_t a_type, int lda,
    long long a_stride, const void* b, cudaDataType_t b_type, int ldb, long long b_stride,
    const void* beta, void* c, cudaDataType_t c_type, int ldc, long long c_stride, int batch_count,
    cublasComputeType_t /*compute_type*/, cublasGemmAlgo_t /*algorithm*/) {
  if (handle == nullptr || handle->device != simulator::GetCurrentDevice()) {
    return simulator::RecordStatus(CUBLAS_STATUS_NOT_INITIALIZED,
                                   "the handle does not belong to the current device");
  }
  if (std::min({m, n, k, batch_count}) < 0 || alpha == nullptr || beta == nullptr) {
    return simulator::RecordStatus(CUBLAS_STATUS_INVALID_VALUE,
                                   "a size is negative, or alpha or beta is null");
  }
  const bool transpose_a = a_operation == CUBLAS_OP_T;
  const bool transpose_b = b_operation == CUBLAS_OP_T;
  return simulator::Multiply(
      {"A", a, a_type, transpose_a ? k : m, transpose_a ? m : k, lda, a_stride, batch_count},
      transpose_a,
      {"B", b, b_type, transpose_b ? n : k, transpose_b ? k : n, ldb, b_stride, batch_count},
      transpose_b, {"C", c, c_type, m, n, ldc, c_stride, batch_count},
      *static_cast<const float*>(alpha), *static_cast<const float*>(beta));
}
