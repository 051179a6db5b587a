#include "base/files.h"

#include <gmock/gmock.h>

#include <chrono>
#include <system_error>

#include "base/digest.h"
#include "base/error.h"
#include "base/process.h"
#include "base/random.h"
#include "base/temporary_directory.h"

namespace wsdist::base {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(FilesTest, RoundTripsBytesOfAnySize) {
  const TemporaryDirectory directory;
  Random random(1);
  for (const size_t size : {0, 1, 65535, 65536, 65537, 200000}) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random.Next());
    WriteFileAtomically(directory / "new/file", bytes);
    EXPECT_EQ(ReadFile(directory / "new/file"), bytes);
    EXPECT_EQ(ComputeFileSha256(directory / "new/file"), ComputeSha256(bytes));
  }
  EXPECT_THAT(ListFileNames(directory / "new"), ElementsAre("file"));
}

TEST(FilesTest, UnreadableFileThrowsInputErrorWithReason) {
  const TemporaryDirectory directory;
  const auto missing = ThrowsMessage<InputError>(HasSubstr("gone: No such file"));
  EXPECT_THAT([&] { ReadFile(directory / "gone"); }, missing);
  EXPECT_THAT([&] { RandomAccessFile(directory / "gone").size(); }, missing);
  EXPECT_THAT([&] { ReadFile(directory.path()); },
              ThrowsMessage<InputError>(HasSubstr("directory")));
  EXPECT_THAT([&] { RandomAccessFile(directory.path()).size(); },
              ThrowsMessage<InputError>(HasSubstr("directory")));
}

TEST(FilesTest, AnOpenFileKeepsItsBytesWhenReplaced) {
  const TemporaryDirectory directory;
  WriteFileAtomically(directory / "file", "old");
  const RandomAccessFile file(directory / "file");
  EXPECT_FALSE(file.IsReplaced());
  WriteFileAtomically(directory / "file", "newer");
  EXPECT_TRUE(file.IsReplaced());
  std::string end(2, '\0');
  file.ReadAt(1, std::as_writable_bytes(std::span(end)));
  EXPECT_EQ(end, "ld");
  EXPECT_THROW(file.ReadAt(2, std::as_writable_bytes(std::span(end))), std::system_error);
}

TEST(FilesTest, FullDiskLeavesOnlyOldFile) {
  const TemporaryDirectory directory;
  WriteFileAtomically(directory / "file", "old");
  const auto write = [&] {
    const ScopedFileSizeLimit full(4);
    WriteFileAtomically(directory / "file", "too long");
  };
  EXPECT_THAT(write, ThrowsMessage<std::system_error>(HasSubstr((directory / "file").string())));
  EXPECT_EQ(ReadFile(directory / "file"), "old");
  EXPECT_THAT(ListFileNames(directory.path()), ElementsAre("file"));
}

TEST(FilesDeathTest, RemovesOnlyStaleTemporaryFiles) {
  const TemporaryDirectory directory;
  const auto crash_while_writing = [&] {
    AtomicFileWriter(directory / "lost").Append(std::to_string(raise(SIGKILL)));
  };
  EXPECT_EXIT(crash_while_writing(), testing::KilledBySignal(SIGKILL), "");
  ASSERT_EQ(ListFileNames(directory.path()).size(), 1);
  const AtomicFileWriter in_use(directory / "mine");
  for (const char* name : {".pending@far@0@1@1-0", ".pending@far@0@1@1-1", "result"}) {
    WriteFileAtomically(directory / name, "");
  }
  for (const fs::path& old :
       {in_use.path(), directory / ".pending@far@0@1@1-0", directory / "result"}) {
    fs::last_write_time(old, fs::file_time_type::clock::now() - std::chrono::hours(2));
  }
  RemoveStaleTemporaryFiles(directory.path());
  EXPECT_THAT(ListFileNames(directory.path()),
              testing::UnorderedElementsAre(in_use.path().filename().string(),
                                            ".pending@far@0@1@1-1", "result"));
}

TEST(DigestTest, IsSha256) {
  EXPECT_EQ(ComputeSha256("abc"),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(ProcessIdentityTest, DetectsReusedProcessId) {
  auto name = ProcessIdentity::Parse(ProcessIdentity::GetCurrent().Serialize() + "-7").value();
  EXPECT_TRUE(name.IsOnLocalMachine());
  EXPECT_TRUE(name.IsRunning());
  --name.start_ticks;
  EXPECT_FALSE(name.IsRunning());
  EXPECT_FALSE(ProcessIdentity::Parse("host@machine@x"));
}

}  // namespace
}  // namespace wsdist::base
