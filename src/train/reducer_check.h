#pragma once

#include <chrono>
#include <cstdint>

#include "dist/reducer.h"
#include "nn/runtime/device_context.h"

namespace wsdist::train {

// Collective. Sums `value_count` known values on the device, and throws std::runtime_error if the
// result differs from the CPU's. Returns the duration of the all-reduce.
std::chrono::duration<double> VerifyAllReduce(dist::World& world,
                                              const nn::DeviceContext& device_context,
                                              dist::Reducer& reducer, int64_t value_count);

}  // namespace wsdist::train
