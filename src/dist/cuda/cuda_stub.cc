#include "dist/cuda/cuda_reducer.h"

// For a build without CUDA, in which no rank has a GPU.
namespace wsdist::dist {

std::unique_ptr<Reducer> MakeCudaReducer(World&, int) { return nullptr; }
std::string GetNcclVersion() { return ""; }

}  // namespace wsdist::dist
