#include "run/experiment_results.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <thread>

#include "base/files.h"
#include "base/temporary_directory.h"

namespace wsdist::run {
namespace {

TEST(ExperimentResultsTest, KeepsEveryLineAndReadsLatestResult) {
  const base::TemporaryDirectory directory;
  std::string lines;
  for (const int bleu : {40, 40, 50, 40}) {
    AppendRunResult(directory.path(), {"full", 10, 1, {{"bleu", bleu}}});
    const std::string new_lines = base::ReadFile(directory / kRunResultsFile);
    EXPECT_THAT(new_lines, testing::StartsWith(lines));
    lines = new_lines;
    const std::vector<RunResult> results = ReadRunResults(directory.path());
    ASSERT_EQ(results.size(), 1);
    EXPECT_EQ(results[0].scores.at("bleu"), bleu);
  }
  EXPECT_EQ(std::ranges::count(lines, '\n'), 3);
}

TEST(ExperimentResultsTest, KeepsResultsOfConcurrentWriters) {
  const base::TemporaryDirectory directory;
  const auto append_results = [&](const char* system) {
    for (uint64_t seed = 0; seed < 10; ++seed)
      AppendRunResult(directory.path(), {system, 10, seed, {{"bleu", 40}}});
  };
  {
    const std::jthread first(append_results, "full");
    const std::jthread second(append_results, "joint");
  }
  EXPECT_EQ(ReadRunResults(directory.path()).size(), 20);
}

}  // namespace
}  // namespace wsdist::run
