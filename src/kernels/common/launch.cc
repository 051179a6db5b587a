#include "kernels/common/launch.h"

#include <omp.h>

#include <algorithm>
#include <array>

#include "kernels/cpu/prefetch.h"
#include "kernels/cpu/vectorize.h"
#include "kernels/cuda/cuda_calls.h"

namespace wsdist::kernels {
namespace {

struct CpuColumns {
  static bool first() { return true; }
  static bool Owns(int64_t /*column*/) { return true; }

  template <typename F>
  static void Each(int64_t width, F f) {
    const auto end = static_cast<int32_t>(width);
    WSDIST_INDEPENDENT_ITERATIONS
    for (int32_t j = 0; j < end; ++j) f(j);
  }

  template <typename F>
  static float Sum(int64_t width, F f) {
    float sum = 0;
    for (int32_t j = 0; j < static_cast<int32_t>(width); ++j) sum += f(j);
    return sum;
  }

  template <typename F>
  static float Max(int64_t width, F f) {
    float maximum = 4 * kMaskedLogit;
    for (int32_t j = 0; j < static_cast<int32_t>(width); ++j) maximum = fmaxf(maximum, f(j));
    return maximum;
  }

  template <typename T, typename TermVisitor>
  static void Accumulate(T* output, int64_t width, TermVisitor for_each_term) {
    // A full tile has a compile-time length, so its sums stay in registers.
    constexpr int64_t kTileSize = 128;
    const auto sum_tile = [&](int64_t begin, auto count) {
      std::array<float, kTileSize> sums{};
      for_each_term([&](float weight, const T* row) {
        Each(count, [&](int64_t j) { sums[j] += weight * Load(row[begin + j]); });
        asm volatile("");  // Stops GCC from fusing two terms into a non-vectorizable loop.
      });
      Each(count, [&](int64_t j) { Store(output[begin + j], sums[j]); });
    };
    int64_t begin = 0;
    for (; begin + kTileSize <= width; begin += kTileSize) {
      sum_tile(begin, std::integral_constant<int64_t, kTileSize>());
    }
    if (begin + kTileSize / 2 <= width) {
      sum_tile(begin, std::integral_constant<int64_t, kTileSize / 2>());
      begin += kTileSize / 2;
    }
    if (begin < width) sum_tile(begin, width - begin);
  }
};

template <typename K>
WSDIST_VECTORIZED void RunRows(const K kernel, int64_t begin, int64_t end) {
  for (int64_t row = begin; row < end; ++row) {
    if (row + 1 < end) PrefetchRow(kernel, row + 1);
    kernel(row, CpuColumns{});
  }
}

}  // namespace

void LaunchKernel(const Device& device, int64_t row_count, const Kernel& kernel) {
  if (row_count == 0) return;
  if (device.cuda) {
    LaunchOnCuda(device, row_count, kernel);
    return;
  }
  constexpr int64_t kMinParallelRowCount = 16;
#pragma omp parallel if (row_count >= kMinParallelRowCount)
  {
    const int64_t thread_count = omp_get_num_threads();
    const int64_t thread_index = omp_get_thread_num();
    std::visit(
        [&](const auto& typed_kernel) {
          RunRows(typed_kernel, row_count * thread_index / thread_count,
                  row_count * (thread_index + 1) / thread_count);
        },
        kernel);
  }
}

}  // namespace wsdist::kernels
