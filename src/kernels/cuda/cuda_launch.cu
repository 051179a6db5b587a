#include "kernels/cuda/cuda_calls.h"
#include "kernels/cuda/cuda_grid.h"

namespace wsdist::kernels {
namespace {

constexpr int kBlockThreads = 256;

// threadIdx.x indexes the threads of one row: a warp if the kernel reduces, otherwise a block.
struct CudaColumns {
  __device__ static bool first() { return threadIdx.x == 0; }
  __device__ static bool Owns(int64_t column) { return column % blockDim.x == threadIdx.x; }

  template <typename F>
  __device__ static void Each(int64_t width, F f) {
    for (int j = threadIdx.x; j < width; j += blockDim.x) f(j);
  }

  template <typename F, typename Combine>
  __device__ static float Reduce(int64_t width, F f, float result, Combine combine) {
#pragma unroll 4
    for (int j = threadIdx.x; j < width; j += kWarpSize) result = combine(result, f(j));
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
      result = combine(result, __shfl_xor_sync(~0U, result, distance));
    }
    return result;
  }

  template <typename F>
  __device__ static float Sum(int64_t width, F f) {
    return Reduce(width, f, 0.0F, [](float a, float b) { return a + b; });
  }

  template <typename F>
  __device__ static float Max(int64_t width, F f) {
    return Reduce(width, f, 4 * kMaskedLogit, [](float a, float b) { return fmaxf(a, b); });
  }

  template <typename T, typename TermVisitor>
  __device__ static void Accumulate(T* output, int64_t width, TermVisitor for_each_term) {
    Each(width, [&](int j) {
      float sum = 0;
      for_each_term([&](float weight, const T* row) { sum += weight * Load(row[j]); });
      Store(output[j], sum);
    });
  }
};

template <typename K>
__global__ void RunRows(const K kernel, int64_t row_count) {
  const int64_t row = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  if (row < row_count) kernel(row, CudaColumns{});
}

}  // namespace

void LaunchOnCuda(const Device& device, int64_t row_count, const Kernel& kernel) {
  std::visit(
      [&]<typename K>(const K& typed_kernel) {
        const dim3 block = K::kReduces ? dim3(kWarpSize, 4) : dim3(kBlockThreads, 1);
        LaunchGrid(device, row_count, block, RunRows<K>, typed_kernel, row_count);
      },
      kernel);
}

}  // namespace wsdist::kernels
