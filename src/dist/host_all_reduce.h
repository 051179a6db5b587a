#pragma once

#include <span>
#include <vector>

#include "dist/control_channel.h"

namespace wsdist::dist {

// An all-reduce of host memory that always sums in rank order. MPI_Allreduce guarantees neither
// that order nor bitwise identical results on all ranks.
class HostAllReduce {
 public:
  explicit HostAllReduce(ControlChannel& control_channel) : control_channel_(control_channel) {}

  // Collective.
  void AllReduceSum(std::span<float> values);

 private:
  void SumByAllGather(std::span<float> values);
  void SumByReduceScatter(std::span<float> values);

  ControlChannel& control_channel_;
  std::vector<float> receive_buffer_;  // [rank, value]
};

}  // namespace wsdist::dist
