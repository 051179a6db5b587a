#include "base/output_file.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/temporary_directory.h"

namespace wsdist::base {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class OutputFileTest : public testing::Test {
 protected:
  void WriteOutput(const fs::path& path, std::string_view bytes, bool overwrite = false) const {
    WriteOutputFile(path, overwrite, history,
                    [&](AtomicFileWriter& writer) { writer.Append(bytes); });
  }
  void WriteDirectory(std::string_view bytes, bool overwrite = false) const {
    WriteOutputDirectory(file, overwrite, history,
                         [&] { WriteFileAtomically(file / "weights", bytes); });
  }

  TemporaryDirectory run_directory;
  TemporaryDirectory directory;
  OutputHistory history{run_directory.path(), "export"};
  fs::path file = directory / "output";
};

TEST_F(OutputFileTest, ReplacesOwnOutputUntilItIsEdited) {
  WriteOutput(file, "first");
  WriteOutput(file, "second");
  EXPECT_EQ(ReadFile(file), "second");
  WriteFileAtomically(file, "edited");
  EXPECT_THAT([&] { WriteOutput(file, "third"); },
              ThrowsMessage<InputError>(HasSubstr("--overwrite")));
  EXPECT_EQ(ReadFile(file), "edited");
  EXPECT_THAT(ListFileNames(directory.path()), ElementsAre("output"));
  WriteOutput(file, "third", /*overwrite=*/true);
  EXPECT_EQ(ReadFile(file), "third");
}

TEST_F(OutputFileTest, KeepsOutputOfAnotherCommand) {
  WriteFileAtomically(file, "sheet");
  OutputHistory(run_directory.path(), "review").Add(file);
  EXPECT_THROW(WriteOutput(file, "pairs"), InputError);
}

TEST_F(OutputFileTest, KeepsFileThatIsSavedDuringTheWrite) {
  const auto save_file = [&](AtomicFileWriter& /*writer*/) { WriteFileAtomically(file, "edited"); };
  EXPECT_THROW(WriteOutputFile(file, false, history, save_file), InputError);
  EXPECT_EQ(ReadFile(file), "edited");
}

TEST_F(OutputFileTest, ReplacesEmptyOrEqualFileAndKeepsPermissions) {
  for (const char* old_bytes : {"pairs", ""}) {
    WriteFileAtomically(file, old_bytes);
    fs::permissions(file, fs::perms::owner_all);
    WriteOutput(file, "pairs");
    EXPECT_EQ(ReadFile(file), "pairs");
    EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_all);
  }
}

TEST_F(OutputFileTest, NeverReplacesSymbolicLink) {
  const fs::path link = directory / "link";
  fs::create_symlink(file, link);
  EXPECT_THROW(WriteOutput(link, "pairs", /*overwrite=*/true), InputError);
  WriteFileAtomically(file, "labeled");
  EXPECT_THROW(WriteOutput(link, "pairs"), InputError);
  WriteOutput(link, "pairs", /*overwrite=*/true);
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(ReadFile(file), "pairs");
}

TEST_F(OutputFileTest, NeverReplacesFifoOrDirectory) {
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_THROW(WriteOutput(file, "pairs", /*overwrite=*/true), InputError);
  EXPECT_THROW(WriteDirectory("weights", /*overwrite=*/true), InputError);
  EXPECT_TRUE(fs::is_fifo(file));
  EXPECT_THROW(WriteOutput(directory.path(), "pairs", /*overwrite=*/true), InputError);
}

TEST_F(OutputFileTest, RewritesDirectoryOnlyIfAllFilesAreOwnOutput) {
  WriteDirectory("first");
  WriteDirectory("second");
  WriteFileAtomically(file / "notes", "notes");
  EXPECT_THAT([&] { WriteDirectory("third"); }, ThrowsMessage<InputError>(HasSubstr("notes")));
  EXPECT_EQ(ReadFile(file / "weights"), "second");
  WriteDirectory("third", /*overwrite=*/true);
  EXPECT_EQ(ReadFile(file / "weights"), "third");
  EXPECT_EQ(ReadFile(file / "notes"), "notes");
  EXPECT_FALSE(history.Contains(file / "notes"));
}

}  // namespace
}  // namespace wsdist::base
