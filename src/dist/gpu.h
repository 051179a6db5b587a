#pragma once

#include <string>

namespace wsdist::dist {

// Returns the CUDA device index for `local_rank`, or -1 if no GPU is visible. A rank that sees only
// its own GPU gets device 0, and ranks that outnumber the GPUs are assigned round-robin.
inline int SelectGpu(int local_rank, int visible_gpu_count) {
  return visible_gpu_count > 0 ? local_rank % visible_gpu_count : -1;
}

// The versions of the loaded libraries. Requires neither MPI_Init nor a GPU.
struct CommunicationLibraryVersions {
  std::string mpi;   // As in "Open MPI v5.0.11".
  std::string nccl;  // As in "2.29.3". Empty in a build without CUDA.
};
CommunicationLibraryVersions GetCommunicationLibraryVersions();

}  // namespace wsdist::dist
