#include "data/io/builtin_dataset.h"

#include <set>

#include "base/files.h"
#include "data/io/dataset_reader.h"
#include "data/test_helpers.h"

namespace wsdist::data {
namespace {

struct Contents {
  std::set<std::string> names;
  std::set<SlotValuePair> other_facts;
};

Contents SummarizeContents(const std::filesystem::path& file, RequiredFields required_fields) {
  Contents contents;
  ReadRows(file, required_fields, [&](const DatasetRow& row) {
    for (const SlotValuePair& fact : GetSlotValuePairs(row.mr)) {
      if (fact.slot == "name") {
        contents.names.insert(fact.value);
      } else {
        contents.other_facts.insert(fact);
      }
      if (required_fields == RequiredFields::kPairs && fact.slot != "dogs") {
        EXPECT_THAT(row.text, testing::HasSubstr(fact.value));
      }
    }
  });
  return contents;
}

TEST(BuiltinDatasetTest, WritesTheFilesOfTheRepository) {
  const base::TemporaryDirectory scratch;
  const BuiltinDatasetPaths files = WriteBuiltinDataset(scratch / "new");
  for (const auto& file : {files.labeled, files.unlabeled, files.test}) {
    EXPECT_EQ(base::ReadFile(file), base::ReadFile("examples/hikes" / file.filename()));
  }
}

TEST(BuiltinDatasetTest, LabelsCoverTheSchemaAndTestNamesAreNew) {
  const base::TemporaryDirectory scratch;
  const BuiltinDatasetPaths files = WriteBuiltinDataset(scratch.path());
  const Contents labeled = SummarizeContents(files.labeled, RequiredFields::kPairs);
  const Contents unlabeled = SummarizeContents(files.unlabeled, RequiredFields::kMrs);
  const Contents test = SummarizeContents(files.test, RequiredFields::kPairs);
  EXPECT_EQ(labeled.other_facts, unlabeled.other_facts);
  EXPECT_EQ(labeled.other_facts, test.other_facts);
  for (const std::string& name : test.names) {
    EXPECT_FALSE(labeled.names.contains(name) || unlabeled.names.contains(name)) << name;
  }
}

}  // namespace
}  // namespace wsdist::data
