#pragma once

#include "kernels/common/cached_attention.h"
#include "kernels/common/launch.h"
#include "kernels/common/matmul.h"

// The CUDA implementations of this layer's entry points.
namespace wsdist::kernels {

void LaunchOnCuda(const Device& device, int64_t row_count, const Kernel& kernel);
void MultiplyOnCuda(const Device& device, const Matrix& left, const Matrix& right,
                    const Matrix& output, bool accumulate);
void ComputeCachedAttentionOnCuda(const Device& device, const CachedAttention& arguments);

}  // namespace wsdist::kernels
