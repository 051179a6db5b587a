#pragma once

#include <filesystem>

namespace wsdist::data {

struct BuiltinDatasetPaths {
  std::filesystem::path labeled;
  std::filesystem::path unlabeled;
  std::filesystem::path test;
};

// Writes the built-in example, the files of examples/hikes, into `directory`, which is created.
// An existing file is kept, since the user may have edited it. Several ranks may call it at once.
BuiltinDatasetPaths WriteBuiltinDataset(const std::filesystem::path& directory);

}  // namespace wsdist::data
