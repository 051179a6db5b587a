#include "data/io/batch_reader.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <format>

#include "data/test_helpers.h"

namespace wsdist::data {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// "line:MR" for each item, with a bar after each batch.
struct BatchRecorder {
  void RecordBatch(const std::vector<DatasetRow>& batch) {
    for (const DatasetRow& row : batch) text += std::format("{}:{} ", row.line, FormatMr(row.mr));
    text += '|';
  }
  void Read(const std::filesystem::path& file, size_t batch_size) {
    ReadMrBatches(file, batch_size,
                  [this](const std::vector<DatasetRow>& batch) { RecordBatch(batch); });
  }

  std::string text;
};

std::string ReadMrs(std::string_view contents, size_t batch_size) {
  BatchRecorder recorder;
  recorder.Read(TemporaryFile(contents).path(), batch_size);
  return recorder.text;
}

TEST(ReadMrBatchesTest, APlainFileGivesAnItemForEveryLine) {
  EXPECT_EQ(ReadMrs("\na[1]\n \na[2]\n\n", 2), "1: 2:a[1] |3: 4:a[2] |5: |");
  EXPECT_EQ(ReadMrs("\n", 2), "1: |");
  EXPECT_EQ(ReadMrs("", 2), "");
}

TEST(ReadMrBatchesTest, ATableGivesAnItemForEveryRow) {
  EXPECT_EQ(ReadMrs("\nmr,ref\na[1],\"x\ny\"\n\na[1],z\n", 9), "3:a[1] 6:a[1] |");
}

TEST(ReadMrBatchesTest, EmitsTheRowsBeforeABadLine) {
  BatchRecorder recorder;
  EXPECT_THAT(
      CaptureInputError([&] { recorder.Read(TemporaryFile("a[1]\na[2\na[3]\n").path(), 9); }),
      HasSubstr("sample:2: no ] closes"));
  EXPECT_EQ(recorder.text, "1:a[1] |");
}

TEST(ReadMrBatchesTest, PropagatesTheCallbacksError) {
  int calls = 0;
  const auto throw_error = [&](const std::vector<DatasetRow>& /*batch*/) {
    ++calls;
    throw base::InputError("unknown slot");
  };
  EXPECT_EQ(CaptureInputError(
                [&] { ReadMrBatches(TemporaryFile("a[1]\na[2]\n").path(), 1, throw_error); }),
            "unknown slot");
  EXPECT_EQ(calls, 1);
}

// Each piece is written only in answer to a batch, so a reader that waited for more would hang.
TEST(ReadMrBatchesTest, AnswersAPipeWithoutWaitingForAFullBatch) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const std::vector<std::string> pieces = {"a[1]\r", "\na[2]\na[3]\na[", "4]\n", "\n"};
  size_t written = 0;
  const auto write_next = [&] {
    if (written == pieces.size()) {
      close(ends[1]);
    } else {
      const std::string& piece = pieces[written++];
      ASSERT_EQ(write(ends[1], piece.data(), piece.size()), std::ssize(piece));
    }
  };
  BatchRecorder recorder;
  alarm(60);
  write_next();
  ReadMrBatches(std::format("/dev/fd/{}", ends[0]), 100, [&](const std::vector<DatasetRow>& batch) {
    recorder.RecordBatch(batch);
    write_next();
  });
  alarm(0);
  close(ends[0]);
  EXPECT_EQ(recorder.text, "1:a[1] |2:a[2] 3:a[3] |4:a[4] |5: |");
}

TEST(ReadTextBatchesTest, GivesEveryLineAsItIs) {
  std::vector<std::string> items;
  ReadTextBatches(TemporaryFile("\uFEFFSo, text\r\n\r\n \"A\"  b ").path(), 2,
                  [&](const std::vector<TextLine>& batch) {
                    for (const auto& [text, line] : batch) {
                      items.push_back(std::format("{}/{}:{}", line, batch.size(), text));
                    }
                  });
  EXPECT_THAT(items, ElementsAre("1/2:So, text", "2/2:", "3/1:\"A\" b"));
}

std::string ReadTexts(std::string_view contents, const ReadOptions& options = {}) {
  std::string texts;
  const auto on_batch = [&](const std::vector<TextLine>& batch) {
    for (const TextLine& item : batch) texts += item.text + '/';
  };
  ReadTextBatches(TemporaryFile(contents).path(), 9, on_batch, options);
  return texts;
}

TEST(ReadTextBatchesTest, TakesATablesTextColumn) {
  for (const char* contents :
       {"mr,ref\nbroken,\"A, b\"\n\na[2],C\n", "Hikes;\nname;Text\nx;A, b\ny;C\n",
        "text\n\"A, b\"\nC\n", "a[1]\tA, b\na[2]\tC\n", "a ( b = c ) & A, b\na ( = ? ) & C\n",
        R"(["A, b", "C", "D"])", "{\"id\": 1, \"text\": \"A, b\"}\n{\"text\": \"C\"}\n"}) {
    EXPECT_THAT(ReadTexts(contents), testing::StartsWith("A, b/C/")) << contents;
  }
  const char* unnamed = "name,wording\nx,A\ny,B\nz,\n";
  EXPECT_THAT(CaptureInputError([&] { ReadTexts(unnamed); }), HasSubstr("--text_column"));
  EXPECT_EQ(ReadTexts(unnamed, {.text_column = "Wording"}), "A/B//");
}

TEST(ReadTextBatchesTest, ProseIsNoTable) {
  for (std::string prose : {"Yes, sir\nNo, sir\nWell, target\nOh, well\n", "One\ntext\nTwo\n",
                            "[inform it is [sky clear ] ]\n", "Tor (north), a loop\n{x} y\n"}) {
    const std::string texts = ReadTexts(prose);
    std::ranges::replace(prose, '\n', '/');
    EXPECT_EQ(texts, prose);
  }
}

TEST(ReadMrBatchesTest, ASkippedRowGivesABlankItem) {
  BatchRecorder recorder;
  const auto on_batch = [&](const std::vector<DatasetRow>& batch) { recorder.RecordBatch(batch); };
  EXPECT_THAT(base::CaptureStderr([&] {
                ReadMrBatches(TemporaryFile("a[1]\na[2\n[ ]\na[3]\n").path(), 9, on_batch,
                              {.skip_bad_rows = true});
              }),
              HasSubstr("sample:2: no ] closes"));
  EXPECT_EQ(recorder.text, "1:a[1] 2: 3:[ ] 4:a[3] |");
}

}  // namespace
}  // namespace wsdist::data
