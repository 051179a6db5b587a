#include "store/stage_directory.h"

#include <gmock/gmock.h>

#include <system_error>

#include "base/temporary_directory.h"

namespace wsdist::store {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class StageDirectoryTest : public testing::Test {
 protected:
  void SaveCheckpoint(int64_t step) const {
    stage.SaveCheckpoint(step, [&](ArtifactWriter& writer) { writer.WriteJson("step", step); });
  }
  int64_t GetLatestStep() const {
    const auto file = stage.FindLatestCheckpoint();
    return file ? ArtifactReader(*file, kCheckpointKind).ReadJson("step").get<int64_t>() : -1;
  }
  void TruncateCheckpoint(int64_t step) const {
    fs::resize_file(stage.ScanProgress().checkpoints.at(step), 100);
  }

  base::TemporaryDirectory directory;
  StageDirectory stage{directory / "train"};
};

TEST_F(StageDirectoryTest, KeepsTheNewestTwoCheckpoints) {
  EXPECT_EQ(GetLatestStep(), -1);
  for (const int64_t step : {0, 9, 99999999, 100000000, 100000000}) SaveCheckpoint(step);
  EXPECT_EQ(GetLatestStep(), 100000000);
  EXPECT_THAT(base::ListFileNames(stage.path()),
              ElementsAre("checkpoint-100000000.h5", "checkpoint-99999999.h5"));
}

TEST_F(StageDirectoryTest, FallsBackToOlderCheckpointWithWarning) {
  SaveCheckpoint(10);
  SaveCheckpoint(20);
  TruncateCheckpoint(20);
  EXPECT_THAT(base::CaptureStderr([&] { EXPECT_EQ(GetLatestStep(), 10); }),
              AllOf(HasSubstr("warning: "), HasSubstr("checkpoint-00000020.h5")));
  SaveCheckpoint(25);
  TruncateCheckpoint(25);
  TruncateCheckpoint(10);
  EXPECT_THAT(base::CaptureStderr([&] { EXPECT_EQ(GetLatestStep(), -1); }),
              HasSubstr("starting the stage again"));
}

TEST_F(StageDirectoryTest, AFailedSaveRemovesNothing) {
  SaveCheckpoint(10);
  SaveCheckpoint(20);
  const auto save = [&] {
    const base::ScopedFileSizeLimit full(200);
    SaveCheckpoint(30);
  };
  EXPECT_THROW(save(), std::system_error);
  const auto diverge = [](ArtifactWriter&) { throw std::range_error("the loss is not finite"); };
  EXPECT_THROW(stage.SaveCheckpoint(30, diverge), std::range_error);
  EXPECT_THAT(base::ListFileNames(stage.path()),
              ElementsAre("checkpoint-00000010.h5", "checkpoint-00000020.h5"));
}

TEST_F(StageDirectoryTest, RemovesCheckpointsOnlyAfterVerifiedResult) {
  SaveCheckpoint(10);
  for (const fs::path& file : {stage.best_weights_path(), stage.chunk_path(0)})
    ArtifactWriter(file, "any").Commit();
  EXPECT_THROW(stage.RemoveCheckpoints(), std::logic_error);
  ArtifactWriter(stage.result_path(), "any").Commit();
  fs::resize_file(stage.result_path(), 100);
  EXPECT_THROW(stage.RemoveCheckpoints(), CorruptArtifactError);
  EXPECT_EQ(GetLatestStep(), 10);
  ArtifactWriter(stage.result_path(), "any").Commit();
  stage.RemoveCheckpoints();
  EXPECT_THAT(base::ListFileNames(stage.path()), ElementsAre("chunk-00000000.h5", "result.h5"));
}

TEST_F(StageDirectoryTest, IgnoresCorruptChunk) {
  EXPECT_FALSE(stage.HasChunk(3));
  ArtifactWriter(stage.chunk_path(3), "any").Commit();
  EXPECT_TRUE(stage.HasChunk(3));
  fs::resize_file(stage.chunk_path(3), 0);
  EXPECT_THAT(base::CaptureStderr([&] { EXPECT_FALSE(stage.HasChunk(3)); }),
              HasSubstr("making it again"));
}

}  // namespace
}  // namespace wsdist::store
