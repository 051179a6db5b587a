#include "data/io/builtin_dataset.h"

#include "base/files.h"
#include "example_contents.h"

namespace wsdist::data {
namespace {

void WriteIfMissing(const std::filesystem::path& file, std::string_view contents) {
  if (!std::filesystem::exists(file)) base::WriteFileAtomically(file, contents);
}

}  // namespace

BuiltinDatasetPaths WriteBuiltinDataset(const std::filesystem::path& directory) {
  BuiltinDatasetPaths files{directory / "labeled.csv", directory / "unlabeled.txt",
                            directory / "test.csv"};
  WriteIfMissing(files.labeled, kExampleLabeled);
  WriteIfMissing(files.unlabeled, kExampleUnlabeled);
  WriteIfMissing(files.test, kExampleTest);
  return files;
}

}  // namespace wsdist::data
