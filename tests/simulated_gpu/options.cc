#include "simulated_gpu/options.h"

#include <atomic>
#include <cstdlib>
#include <nlohmann/json.hpp>

namespace wsdist::simulated_gpu {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Options, device_count, compute_capability,
                                                memory_bytes, mig, fault, fault_kernel, fault_rank,
                                                fault_collective)

namespace {

std::atomic<int64_t> collective_count;

const char* GetVariable(const char* name, const char* default_value) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : default_value;
}

}  // namespace

const Options& GetOptions() {
  static const Options options = nlohmann::json::parse(GetVariable("WSDIST_SIMULATED_GPU", "{}"));
  return options;
}

bool IsFaultActive(std::string_view fault) {
  static const int rank = std::stoi(GetVariable("OMPI_COMM_WORLD_RANK", "0"));
  const Options& options = GetOptions();
  return options.fault == fault && (options.fault_rank < 0 || options.fault_rank == rank) &&
         collective_count >= options.fault_collective;
}

void CountCollective() { ++collective_count; }

}  // namespace wsdist::simulated_gpu
