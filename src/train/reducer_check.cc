#include "train/reducer_check.h"

#include <ATen/ops/arange.h>

#include <stdexcept>

namespace wsdist::train {

std::chrono::duration<double> VerifyAllReduce(dist::World& world,
                                              const nn::DeviceContext& device_context,
                                              dist::Reducer& reducer, int64_t value_count) {
  // Small integers, so that the sums are exact.
  const Tensor pattern = at::arange(value_count, at::kFloat).remainder_(251);
  const Tensor values = pattern.mul(world.rank() + 1).to(device_context.device);
  world.WaitAtBarrier();
  const auto start = std::chrono::steady_clock::now();
  reducer.AllReduceSum({values.data_ptr<float>(), static_cast<size_t>(value_count)},
                       nn::GetCudaStream(device_context));
  reducer.Synchronize();
  const auto duration = std::chrono::steady_clock::now() - start;
  if (!values.cpu().equal(pattern.mul(world.size() * (world.size() + 1) / 2))) {
    throw std::runtime_error("the self-test of the all-reduce over " + reducer.name() +
                             " failed: its result differs from the CPU's");
  }
  return duration;
}

}  // namespace wsdist::train
