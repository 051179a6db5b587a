#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

// TensorBoard's event files: a version record, and then a record for each step. `time` is in
// seconds since 1970.
namespace wsdist::store {

std::string EncodeVersionRecord(double time);
std::string EncodeScalarsRecord(double time, int64_t step,
                                const std::vector<std::pair<std::string, float>>& scalars);

}  // namespace wsdist::store
