#pragma once

#include <memory>
#include <string>

#include "dist/reducer.h"

namespace wsdist::dist {

// Collective. Returns null on a rank without a GPU, whose MPI all-reduce is compatible with that of
// the other ranks.
std::unique_ptr<Reducer> MakeCudaReducer(World& world, int gpu_index);

// Collective. Every rank must have a distinct GPU.
std::unique_ptr<Reducer> MakeNcclReducer(World& world, int gpu_index);
std::string GetNcclVersion();

// Throws std::runtime_error with CUDA's error string, unless `status` is cudaSuccess.
void CheckCudaCall(int status, const char* purpose);

}  // namespace wsdist::dist
