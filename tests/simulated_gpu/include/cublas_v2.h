#pragma once

#include <cuda_runtime_api.h>

// The part of cuBLAS that wsdist calls. cublas.cc implements it.

enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS,
  CUBLAS_STATUS_NOT_INITIALIZED,
  CUBLAS_STATUS_INVALID_VALUE,
  CUBLAS_STATUS_NOT_SUPPORTED,
  CUBLAS_STATUS_ARCH_MISMATCH,
  CUBLAS_STATUS_EXECUTION_FAILED,
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT };

struct cublasContext {
  int device;  // The current device when the handle was created.
};
using cublasHandle_t = cublasContext*;

const char* cublasGetStatusString(cublasStatus_t status);

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation, int m,
    int n, int k, const void* alpha, const void* a, cudaDataType_t a_type, int lda,
    long long a_stride, const void* b, cudaDataType_t b_type, int ldb, long long b_stride,
    const void* beta, void* c, cudaDataType_t c_type, int ldc, long long c_stride, int batch_count,
    cublasComputeType_t compute_type, cublasGemmAlgo_t algorithm);
