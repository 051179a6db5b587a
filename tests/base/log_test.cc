#include "base/log.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "base/progress.h"
#include "base/temporary_directory.h"

namespace wsdist::base {
namespace {

using testing::MatchesRegex;

void LogEachSeverity() {
  LogInfo("a");
  LogWarning("b");
  LogError("c");
}

TEST(LogTest, OtherRanksShowOnlyErrors) {
  InitializeLogging(false);
  EXPECT_EQ(CaptureStderr(LogEachSeverity), "error: c\n");
  InitializeLogging(true);
  EXPECT_EQ(CaptureStderr(LogEachSeverity), "a\nwarning: b\nerror: c\n");
}

TEST(LogTest, AppendsToTheFileWithTheTime) {
  const TemporaryDirectory directory;
  WriteFileAtomically(directory / "log", "earlier\n");
  SetLogFile(directory / "log");
  EXPECT_EQ(CaptureStderr([] { LogWarning("b"); }), "warning: b\n");
  EXPECT_THAT(ReadFile(directory / "log"), MatchesRegex("earlier\n[-0-9]+ [:0-9]+ warning: b\n"));
}

TEST(ProgressReporterTest, EndsWithOnePlainLineInALog) {
  const std::string output = CaptureStderr([] {
    ProgressReporter progress("score", "pairs", 10, 4);
    for (int done = 5; done <= 10; ++done) progress.Update(done);
  });
  EXPECT_THAT(
      output,
      MatchesRegex("score: 10/10 pairs \\(4 before resuming\\) in [.0-9]+ s, [.0-9]+ pairs/s\n"));
}

}  // namespace
}  // namespace wsdist::base
