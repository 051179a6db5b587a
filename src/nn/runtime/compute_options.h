#pragma once

#include <string>

namespace wsdist::nn {

struct ComputeOptions {
  std::string device = "auto";     // or "cpu", "cuda"
  std::string precision = "auto";  // or "int8", "bfloat16", "float32"
  int threads = 0;                 // 0 uses this process's core allocation.
};

// Returns the number of GPUs that `options` allows; 0 selects the CPU. Throws InputError if
// `options.device` is "cuda" and no GPU is visible, or a visible GPU is unsupported.
int CountUsableGpus(const ComputeOptions& options);

std::string GetLibTorchVersion();

}  // namespace wsdist::nn
