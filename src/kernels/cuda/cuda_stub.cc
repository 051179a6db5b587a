#include <stdexcept>

#include "kernels/cuda/cuda_calls.h"

// For a build without CUDA, in which no Device has `cuda` set.
namespace wsdist::kernels {
namespace {

constexpr const char* kMessage = "this build has no CUDA";

}  // namespace

void LaunchOnCuda(const Device&, int64_t, const Kernel&) { throw std::logic_error(kMessage); }

void MultiplyOnCuda(const Device&, const Matrix&, const Matrix&, const Matrix&, bool) {
  throw std::logic_error(kMessage);
}

void ComputeCachedAttentionOnCuda(const Device&, const CachedAttention&) {
  throw std::logic_error(kMessage);
}

}  // namespace wsdist::kernels
