#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "nn/runtime/compute_options.h"

namespace wsdist::weak {

// Returns a CSV sheet of the `count` most informative MRs to label next, each with the student's
// draft of its text. Needs no MPI, and throws InputError if the run has no student yet.
std::string BuildReviewSheet(const std::filesystem::path& run_directory,
                             const nn::ComputeOptions& compute_options, size_t count);

}  // namespace wsdist::weak
