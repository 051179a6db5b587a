#pragma once

#include <memory>
#include <span>
#include <string>

#include "dist/world.h"

namespace wsdist::dist {

// Sums one flat buffer over the ranks.
class Reducer {
 public:
  virtual ~Reducer() = default;

  // "MPI" or "NCCL".
  virtual std::string name() const = 0;
  // Collective. On a GPU, `values` is device memory and the sum is queued on `cuda_stream`.
  virtual void AllReduceSum(std::span<float> values, void* cuda_stream) = 0;
  // Waits for queued all-reduces under the stall timeout. Call it before reading results on the
  // host.
  virtual void Synchronize() = 0;
};

// Collective. `gpu_index` is the CUDA device that holds the buffers, or -1 for host memory. Ranks
// with distinct GPUs use NCCL; ranks that share a GPU use MPI, and log that. A single rank
// initializes NCCL only if `allow_single_rank`, to check the installation. Destroy the reducer
// before `world`.
std::unique_ptr<Reducer> MakeReducer(World& world, int gpu_index, bool allow_single_rank = false);

}  // namespace wsdist::dist
