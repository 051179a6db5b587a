#pragma once

#include <string>

#include "dist/world.h"
#include "nn/runtime/compute_options.h"

namespace wsdist::pipeline {

// Returns one line with the versions of the loaded libraries. Requires neither MPI_Init nor a GPU.
std::string FormatLibraryVersions();

// Collective. Returns a report of the library versions, each rank's host, threads and device, and a
// timed all-reduce. Throws if the all-reduce result is incorrect.
std::string RunDiagnostics(dist::World& world, const nn::ComputeOptions& options);

}  // namespace wsdist::pipeline
