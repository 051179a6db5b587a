#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "data/io/dataset_layout.h"
#include "data/io/dataset_reader.h"
#include "eval/scores.h"

// The file of `evaluate --outputs`.
namespace wsdist::eval {

struct OutputFile {
  std::string name;
  std::vector<data::DatasetRow> rows = {};
  data::DatasetLayout layout = {};
};

// The flags in `options` may be meant for the test file. Read that file afterwards, with
// `are_flags_shared` set to `layout.uses_flags`.
OutputFile ReadOutputFile(const std::filesystem::path& file, data::ReadOptions options = {});

// Returns one output for each MR of `test`. The file has one text for each MR or for each row of
// the test file, in order, or has MRs and outputs in any order. Throws InputError if it does not
// fit.
std::vector<std::string> MatchOutputs(OutputFile file, const TestSet& test);

}  // namespace wsdist::eval
