#pragma once

#include "nn/runtime/device_context.h"

namespace wsdist::nn {

// Runs each custom kernel, and matmuls, on the GPU of `device_context` and on the CPU. Throws
// std::runtime_error with the name of the first one whose results differ. Returns the duration in
// seconds.
double RunGpuSelfTest(const DeviceContext& device_context);

}  // namespace wsdist::nn
