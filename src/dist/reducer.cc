#include "dist/reducer.h"

#include "dist/cuda/cuda_reducer.h"

namespace wsdist::dist {
namespace {

class HostReducer : public Reducer {
 public:
  explicit HostReducer(World& world) : world_(world) {}

  std::string name() const override { return "MPI"; }
  void AllReduceSum(std::span<float> values, void* /*cuda_stream*/) override {
    world_.AllReduceSum(values);
  }
  void Synchronize() override {}

 private:
  World& world_;
};

}  // namespace

std::unique_ptr<Reducer> MakeReducer(World& world, int gpu_index, bool allow_single_rank) {
  // A single rank's all-reduce accesses no memory, so HostReducer also accepts GPU buffers.
  if (world.size() > 1 || allow_single_rank) {
    if (auto reducer = MakeCudaReducer(world, gpu_index)) return reducer;
  }
  return std::make_unique<HostReducer>(world);
}

}  // namespace wsdist::dist
