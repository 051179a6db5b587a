#include "data/test_helpers.h"
#include "eval/output_file.h"
#include "eval/scores.h"

namespace wsdist::eval {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TestSet MakeTestSet() {
  return ReadTestSet(
      data::TemporaryFile("mr,ref\nb[1],p\na[2],q\nb [1],r\nc[3],s\nc[3],t\n").path());
}

std::vector<std::string> ReadOutputs(std::string_view contents) {
  return MatchOutputs(ReadOutputFile(data::TemporaryFile(contents).path()), MakeTestSet());
}

TEST(ReadTestSetTest, GroupsByMrInTheOrderFirstSeen) {
  const TestSet test = MakeTestSet();
  EXPECT_THAT(test.mrs,
              ElementsAre(data::ParseMr("b[1]"), data::ParseMr("a[2]"), data::ParseMr("c[3]")));
  EXPECT_THAT(test.references,
              ElementsAre(ElementsAre("p", "r"), ElementsAre("q"), ElementsAre("s", "t")));
}

TEST(OutputFileTest, TakesLinesByMrOrByRowAndTablesInAnyOrder) {
  for (const char* contents :
       {"x\ny\nz", "x\r\ny\r\nz\r\n\r\n\r\n", "x\ny\nx\nz\nz\n",
        "\uFEFFMR\toutput\n\"c[3]\"\t\"z\"\nb[1]\tx\na[2]\ty\n", "b[1]\tx\na[2]\ty\nc[3]\tz\n",
        "mr,ref,output\nb[1],p,x\na[2],q,y\nb[1],r,x\nc[3],s,z\n"}) {
    EXPECT_THAT(ReadOutputs(contents), ElementsAre("x", "y", "z")) << contents;
  }
}

TEST(OutputFileTest, LinesAreTextsWhateverTheyLookLike) {
  for (const char* text : {"\"Foo\", he said", "A pub [sic]", "{name} is a pub [sic]", "Mr, Mrs",
                           "A pub [sic];cheap", "Source, target"}) {
    EXPECT_THAT(ReadOutputs(std::string("x\n") + text + "\nz\n"), ElementsAre("x", text, "z"));
  }
}

TEST(OutputFileTest, ABlankLineIsAnEmptyOutputWithAWarning) {
  EXPECT_THAT(
      base::CaptureStderr([] { EXPECT_THAT(ReadOutputs("\ny\n\n"), ElementsAre("", "y", "")); }),
      HasSubstr("2 of the outputs"));
}

TEST(OutputFileTest, RejectsMisalignedOutputs) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\n\n\n", "holds no outputs"},
      {"x\ny\n", "has 2 lines, but the test set has 3 MRs in 5 rows"},
      {"x\n\ny\nz\n", "has 4 lines"},
      {"x\nx\ny\nz\nz\n", ":3: this answers the same MR as line 1 with another text"},
      {"mr\toutput\nb[1]\tx\nc[3]\tz\n", "no output for 1 of the test set's 3 MRs, such as a[2]"},
      {"mr\toutput\nb[1]\tx\nd[4]\ty\n", ":3: the test set has no MR d[4]"},
      {"mr\tmine\nb[1]\tx\na[2]\ty\n", ":1: texts are needed"}};
  for (const auto& entry : cases) {
    EXPECT_THAT(data::CaptureInputError([&] { ReadOutputs(entry.first); }),
                HasSubstr(entry.second));
  }
}

}  // namespace
}  // namespace wsdist::eval
