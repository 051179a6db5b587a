#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wsdist::simulated_gpu {

// The simulated hardware, and a fault to inject. The environment variable WSDIST_SIMULATED_GPU
// holds a JSON object with any of these keys.
struct Options {
  int device_count = 2;
  int compute_capability = 90;
  int64_t memory_bytes = int64_t{8} << 30U;
  bool mig = false;  // The devices are instances of one GPU, and share its PCI bus ID.

  // skip_kernel      Kernels whose signature contains `fault_kernel` do nothing.
  // wrong_matmul     cuBLAS doubles its products.
  // wrong_sum        NCCL leaves out the last rank's values.
  // in_progress      Each NCCL call returns ncclInProgress, and takes effect some polls later.
  // async_error      An all-reduce never ends, and the communicator reports ncclRemoteError.
  // hang             An all-reduce never ends.
  // skip_collective  One all-reduce returns success and does nothing.
  // out_of_memory    Device allocations fail.
  std::string fault;
  std::string fault_kernel;
  int fault_rank = -1;           // -1 selects every rank.
  int64_t fault_collective = 0;  // The fault starts after this number of all-reduce calls.
};

const Options& GetOptions();

// Returns whether `fault` applies to this process now.
bool IsFaultActive(std::string_view fault);
// Counts one all-reduce call toward `fault_collective`.
void CountCollective();

}  // namespace wsdist::simulated_gpu
