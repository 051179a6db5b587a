#include "data/io/dataset_reader.h"

#include <zlib.h>

#include <format>

#include "base/files.h"
#include "data/io/read_helpers.h"

namespace wsdist::data {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(ReadRowsTest, EveryFormOfATableGivesTheSamePairs) {
  for (const char* contents : {
           "mr,ref\n\"a[1], b[é]\",\"One, two.\"\na[2],Three.\n",
           "\uFEFF\"MR\" , \" Ref\"\r\n\"a[1], b[é]\" , \"One,\r\n two.\"\r\na[2],Three.",
           "mr,ref\r\"a[1], b[e\u0301]\",\"One,\u00a0two. \"\ra[2],Three.\r",
           "sep=;\nSource, 2024\n\nid;text;mr;\n1;One, two.;a[1], b[é];\n;;;\n2;Three.;a[2];\n\n",
           "Human Reference\tMR\nOne, two.\ta[1], b[é]\nThree.\ta[2]\n",
           "mr\ttext\tsource\na[1], b[é]\tOne, two.\tweb\nmr\ttext\tsource\na[2]\tThree.\n",
           "| input | output |\n| a[1], b[é] | One, two. |\n| a[2] | Three. |\n",
           "\"a[1], b[é]\",\"One, two.\"\na[2],Three.\n",
           "a[1], b[é];One, two.\na[2];Three.\n",
           "\n1\tOne, two.\ta[1], b[é]\n2\tThree.\ta[2]\n",
           R"({"MR": "a[1], b[e\u0301]", "text": "One,\ntwo.", "x": [[1]]}

              {"target": "Three.", "meaning_representation": "a[2]"})",
       }) {
    EXPECT_THAT(ReadContents(contents), ElementsAre("a[1], b[é]=One, two.", "a[2]=Three."))
        << contents;
  }
}

TEST(ReadRowsTest, EveryFormOfAListGivesTheSameMrs) {
  for (const char* contents :
       {"a[1], b[2]\n\nc[3]\n", "MR\n\"a[1], b[2]\"\nc[3]", "mr\na[1], b[2]\nc[3]\n",
        "id,mr\n1,\"a[1], b[2]\"\n2,c[3]\n", "mr,text\n\"a[1], b[2]\",\nc[3]\n",
        "{\"mr\": \"a[1], b[2]\"}\n{\"mr\": \"c[3]\", \"text\": null}\n"}) {
    EXPECT_THAT(ReadContents(contents, RequiredFields::kMrs), ElementsAre("a[1], b[2]=", "c[3]="))
        << contents;
  }
}

TEST(ReadRowsTest, EveryFormOfASlotTableGivesTheSamePairs) {
  for (const char* contents : {
           "name,length (km),text\nTor,3,\"One, two.\"\n\"Ben, Little\",,Three.\n",
           "Hikes [draft];;\n\n Name ;LENGTH  (km);Text\nTor;3;One, two.\n;;\nBen, "
           "Little;;Three.\n",
           "Hikes, summer\n\tID\tref\tname\tlength (km)\tNotes\n0\t1\tOne, two.\tTor\t3\tcheck\n"
           "\tid\tREF\tname\tlength (km)\tnotes\n1\t2\tThree.\tBen, Little\n",
       }) {
    EXPECT_THAT(ReadContents(contents),
                ElementsAre("name[Tor], length (km)[3]=One, two.", "name[Ben, Little]=Three."))
        << contents;
  }
}

TEST(ReadRowsTest, ASlotTableNeedsNoTexts) {
  for (const char* contents :
       {"kind,size\nimage,3\ntext,4\n", "Files, 2024\n\nid;Kind;Size\n1;image;3\n\n2;text;4\n",
        "Files,\nkind,size\nimage,3\ntext,4\n"}) {
    EXPECT_THAT(ReadContents(contents, RequiredFields::kMrs),
                ElementsAre("kind[image], size[3]=", "kind[text], size[4]="))
        << contents;
  }
  EXPECT_THAT(ReadContents("source,goal,text\nOslo,Rome,x\n"),
              ElementsAre("source[Oslo], goal[Rome]=x"));
}

TEST(ReadRowsTest, OptionsResolveAmbiguity) {
  std::string authors = "name,checked,text\n";
  std::string orders = "id,state,text\n";
  for (int row = 10; row < 22; ++row) {
    authors += std::format("Tor,May {},Tor is fine.\n", row);
    orders += std::format("{0},sent,Order {0} has left.\n", row);
  }
  struct Case {
    std::string contents;
    const char* message;
    ReadOptions options;
    const char* first;
  };
  const std::vector<Case> cases = {
      {authors,
       "--slot_columns, which are likely name",
       {.slot_columns = "Name"},
       "name[Tor]=Tor is fine."},
      {orders,
       "likely id,state",
       {.slot_columns = "state, id"},
       "id[10], state[sent]=Order 10 has left."},
      {"name,target,text\nTor,kids,x\n",
       "--text_column",
       {.text_column = "text"},
       "name[Tor], target[kids]=x"},
      {"name,wording\nTor,x\n", "--text_column", {.text_column = "2"}, "name[Tor]=x"},
      {"left,right\na[1],x\n",
       "--mr_column",
       {.mr_column = "left", .text_column = "right"},
       "a[1]=x"},
      {"old,new,text\na[1],a[2],x\n", "--mr_column", {.mr_column = "new"}, "a[2]=x"},
      {"a[1]\tx\ty\n", "--text_column", {.text_column = "3"}, "a[1]=y"},
      {"mr,text\na[1,x\na[2],y\n", "--skip_bad_rows", {.skip_bad_rows = true}, "a[2]=y"}};
  for (const auto& [contents, message, options, first] : cases) {
    EXPECT_THAT(CaptureReadError(contents), HasSubstr(message));
    EXPECT_EQ(ReadContents(contents, RequiredFields::kPairs, options).front(), first);
  }
  EXPECT_THAT(CaptureInputError([] {
                ReadContents("mr,text\na[1],x\n", RequiredFields::kPairs, {.text_column = "txet"});
              }),
              HasSubstr("no column is named \"txet\""));
}

TEST(ReadRowsTest, EveryFormOfJsonGivesTheSamePairs) {
  for (const char* contents : {
           R"({"mr": {"a": 4.50, "b": {"c": [1, 2]}}, "text": ["x", "y"]})",
           R"({"id": 7, "a": 4.50, "b": {"c": [1, 2]}, "references": ["x", "y"]})",
           R"(# A comment
[
  {
"mr": [{"a": 4.50}, {"b": {"c": [1, 2]}}],
"text": "x"},
[{"a": "4.50", "b": {"c": [1, 2]}}, "y", "z\"]"]])",
           "{\n\"input\": {\"a\": 4.50, \"b\": {\"c\": [1, 2]}},\n\"output\": [\"x\", \"y\"]\n}\n",
           "{\"a\": 4.50, \"b\": {\"c\": [1, 2]}}\tx\n{\"a\": 4.50, \"b\": {\"c\": [1, 2]}}\ty\n",
       }) {
    const std::string mr = R"({"a": "4.50", "b": {"c": ["1", "2"]}})";
    EXPECT_THAT(ReadContents(contents), ElementsAre(mr + "=x", mr + "=y")) << contents;
  }
  EXPECT_THAT(ReadContents(R"({"id": 7})", RequiredFields::kMrs), ElementsAre(R"({"id": "7"}=)"));
}

TEST(ReadRowsTest, AJsonArrayMayBeOneVeryLongLine) {
  const std::string text(2000, ',');
  std::string contents = "[";
  for (int row = 0; row < 1200; ++row) contents += std::format(R"(["a[{}]", "{}"],)", row, text);
  contents.back() = ']';
  const std::vector<DatasetRow> rows = ReadAllRows(TemporaryFile(contents).path());
  EXPECT_THAT(rows,
              AllOf(testing::SizeIs(1200), testing::Each(testing::Field(&DatasetRow::text, text))));
  EXPECT_EQ(rows.back().line, 1);
}

TEST(ReadRowsTest, ReadsTreesAndActsAsCorporaHoldThem) {
  for (const char* contents : {"7\tWet?\t[SAY [SKY grey ] ]\t[SAY It is  [SKY SKY ] ]\n",
                               "[SAY [SKY grey ] ]\t[SAY It is [SKY SKY ] ]\n",
                               "[SAY [SKY grey ] ],[SAY It is [SKY SKY ] ]\n",
                               "mr,text\n[SAY [SKY grey ] ],[SAY It is [SKY SKY ] ]\n"}) {
    EXPECT_THAT(ReadContents(contents), ElementsAre("[SAY [SKY grey ] ]=[SAY It is [SKY SKY ] ]"))
        << contents;
  }
  EXPECT_THAT(
      ReadContents(
          "say ( a = b & c , d ) @ ask ( e = ? ) & b & c ( or ) & d\nbye (  = ? ) & bye\n"),
      ElementsAre("say ( a = b & c , d ) @ ask ( e = ? )=b & c ( or ) & d", "bye ( = ? )=bye"));
  EXPECT_THAT(ReadContents("mr,ref\n\"say(a[E (all), x], b[])\",x\nask(a[]),y\n"),
              ElementsAre("say(a[E (all), x], b[])=x", "ask(a[])=y"));
  EXPECT_THAT(ReadContents("?ask(a)\tx\n?ask(b)\ty\n"), ElementsAre("?ask(a)=x", "?ask(b)=y"));
  EXPECT_THAT(ReadContents("ask(a)\nsay(a=b)\n", RequiredFields::kMrs),
              ElementsAre("ask(a)=", "say(a=b)="));
}

TEST(ReadRowsTest, UnquotedTsvKeepsItsQuotes) {
  EXPECT_THAT(ReadContents("a[1]\t\"Foo\" is \"good\"\na[2]\t\"Say \"\"hi\"\"\"\n"),
              ElementsAre("a[1]=\"Foo\" is \"good\"", "a[2]=Say \"hi\""));
}

TEST(ReadRowsTest, OutputsComeBeforeReferencesAndMayBeEmpty) {
  EXPECT_THAT(ReadContents("mr,ref,output\na[1],r,o\na[2],r,\n", RequiredFields::kOutputs),
              ElementsAre("a[1]=o", "a[2]="));
  EXPECT_THAT(ReadContents("mr,ref,output\na[1],r,o\n"), ElementsAre("a[1]=r"));
}

TEST(ReadRowsTest, RowsKnowTheLineThatTheyStartOn) {
  const std::vector<DatasetRow> rows =
      ReadAllRows(TemporaryFile("mr,ref\n\na[1],\"x\n\ny\"\na[2],z\n").path());
  EXPECT_THAT(rows, ElementsAre(testing::Field(&DatasetRow::line, 3),
                                testing::Field(&DatasetRow::line, 6)));
}

TEST(ReadRowsTest, ErrorsHaveTheLineAndAMessage) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "holds no rows"},
      {"mr,ref\n", "holds no rows"},
      {"mr,ref\na[1,x\n", ":2: no ] closes"},
      {"mr,ref\na[1],\n", ":2: the text is empty"},
      {"mr,ref\n,x\n", ":2: the MR is empty"},
      {"mr,ref\na[1],One, two\n", ":2: 3 cells where the header has 2"},
      {"mr,ref,\na[1],One, two\n", ":2: 3 cells where the header has 2"},
      {"mr,ref,notes\na[1],One, two,\n", ":2: 4 cells where the header has 3"},
      {"a,b,text\n1,2,x\nb,a,text\n", ":3: the header comes again"},
      {"a,b,text\n1,2,x\nTotal\n", ":3: 1 cell where the header has 3"},
      {"[\n[\"a[1]\", \"x\"],\n", ":2: no ] closes the JSON array"},
      {"[\n[\"a[1]\", \"x],\n", ":2: a quote opens a JSON string"},
      {"{\"mr\": \"a[1]\", \"text\": \"x\"}\n{\"mrr\": \"a\", \"text\": \"x\"}",
       ":2: this row lacks the key \"mr\""},
      {"mr,ref\na[1], b[2]\n", ":2: the MR is cut at a separator"},
      {"mr,ref\na[1],\"He said \"hi\"\"\n", ":2: text follows a closing quote"},
      {"mr,ref\na[1],\"x\n", ":2: a quote opens a cell and none closes it"},
      {"mr\tref\na[1]\t\"x\na[2]\ty\"\n", ":2: a quote opens a cell and none closes it"},
      {"mr,ref,text\na[1],x,y\n", R"(:1: texts are needed, but both "ref" and "text")"},
      {"mr,MR,text\n", R"(:1: both "mr" and "MR" could be the MR)"},
      {"mr,notes\na[1],x\n", ":1: texts are needed, but nothing is named text"},
      {"a[1], b[2]\n", ":1: texts are needed"},
      {"a[1]\tx\ty\n", "several cells could be the text"},
      {"left,right\na[1],x\n", ":1: \"left,right\" is neither"},
      {"a[1\tx\na[2]\ty\n", ":1: no ] closes"},
      {R"({"mr": "a[1]", "text": {"en": "x"}})", ":1: the text is not a string"},
      {"{\"mr\": \"a[1]\",\n", ":1: this is not valid JSON"},
      {"{\"text\": \"x\"}\n", ":1: the MR is empty"},
      {"[\n{\"mr\": \"a[1]\"}\n]\n", ":2: texts are needed, but nothing is named text"},
      {"mr,ref\na[1],caf\xE9\n", ":2: this is not UTF-8"},
      {std::string("m\0r\0", 4), "It has a NUL byte"},
      {"mr,ref\na[1]," + std::string(kMaxLineBytes, 'x'), ":2: the line is over 1048576 bytes"},
      {"{\"mr\": " + std::string(400'000, '[') + std::string(400'000, ']') + R"(, "text": "x"})",
       ":1: more than 32 levels"}};
  for (const auto& [contents, message] : cases)
    EXPECT_THAT(CaptureReadError(contents), HasSubstr(message));
  EXPECT_THAT(CaptureInputError([] { ReadAllRows("absent.csv"); }),
              HasSubstr("absent.csv: No such file"));
  EXPECT_THAT(CaptureInputError([] { ReadAllRows("."); }), HasSubstr("it is a directory"));
}

TEST(ReadRowsTest, AMalformedFirstMrIsNotAPair) {
  for (const char* contents : {"a[1], b[2", "a[1],b[2", "a[1], b", "a, b[2]", "a[1]; b 2]",
                               "a[1], b[2]; c[3", "a[1], b[2], c", "a[1], b[2] | c[3]"}) {
    EXPECT_THAT(CaptureReadError(contents, RequiredFields::kMrs), HasSubstr("sample:1: "))
        << contents;
  }
}

TEST(ReadRowsTest, ContinuesPastBadRowsAndReportsThemTogether) {
  std::string contents = "mr,ref\n";
  for (int row = 0; row < 8; ++row) contents += "broken,x\na[1],good\n";
  const TemporaryFile sample(contents);
  int good_count = 0;
  EXPECT_THAT(CaptureInputError([&] {
                ReadRows(sample.path(), RequiredFields::kPairs,
                         [&](const DatasetRow&) { ++good_count; });
              }),
              AllOf(HasSubstr(":2: "), HasSubstr(":10: "), Not(HasSubstr(":12: ")),
                    HasSubstr("and 3 more bad rows")));
  EXPECT_EQ(good_count, 8);
}

TEST(ReadRowsTest, DecompressesAndDetectsTruncation) {
  const TemporaryFile sample("");
  gzFile zipped = gzopen(sample.path().c_str(), "wb");
  // Odd lengths put a CRLF across the edge of some block.
  for (int row = 0; row < 100'000; ++row) gzputs(zipped, std::format("a[{}]\tx\r\n", row).c_str());
  gzclose(zipped);
  const std::vector<DatasetRow> rows = ReadAllRows(sample.path());
  ASSERT_EQ(rows.size(), 100'000);
  EXPECT_EQ(rows.back().line, 100'000);
  EXPECT_EQ(FormatMr(rows.back().mr), "a[99999]");
  const std::string bytes = base::ReadFile(sample.path());
  EXPECT_THAT(CaptureReadError(bytes.substr(0, bytes.size() - 4)),
              HasSubstr("corrupt or truncated"));
}

std::string FormatCell(const std::string& text, char separator, base::Random& random) {
  if (text.find_first_of({separator, '"', '\n'}) == std::string::npos && random.Bernoulli(0.5)) {
    return text;
  }
  std::string cell = "\"";
  for (const char byte : text) cell.append(byte == '"' ? 2 : 1, byte);
  return cell + '"';
}

struct Table {
  std::string contents;
  std::vector<std::string> rows;
};

Table MakeRandomTable(base::Random& random) {
  const char separator = ",;\t"[random.UniformInt(3)];
  const char* end = random.Bernoulli(0.5) ? "\n" : "\r\n";
  Table table{std::format("text{}mr{}", separator, end), {}};
  for (int row = 0; row < 10; ++row) {
    const std::string mr = FormatMr(MakeRandomMr(random));
    const std::string text = MakeRandomText(random) + "x";
    table.contents += FormatCell(text, separator, random) + separator;
    table.contents += FormatCell(mr, separator, random) + end;
    table.rows.push_back(mr + '=' + CollapseWhitespace(text));
  }
  return table;
}

TEST(ReadRowsTest, ReadsBackAnyWellFormedTable) {
  base::Random random(4);
  for (int trial = 0; trial < 500; ++trial) {
    const Table table = MakeRandomTable(random);
    std::vector<std::string> rows;
    ASSERT_EQ(CaptureInputError([&] { rows = ReadContents(table.contents); }), "(accepted)")
        << table.contents;
    ASSERT_EQ(rows, table.rows) << table.contents;
  }
}

TEST(ReadRowsTest, ACorruptByteNeverDropsARowSilently) {
  base::Random random(5);
  for (int trial = 0; trial < 1000; ++trial) {
    std::string contents = "mr,text\n";
    for (int row = 0; row < 4; ++row) contents += "\"a[1], b[2]\",\"One, two.\"\na[3],Four.\n";
    contents.replace(random.UniformInt(contents.size()), random.UniformInt(2),
                     MakeRandomText(random, 1));
    size_t count = 8;
    CaptureInputError([&] { count = ReadContents(contents).size(); });
    ASSERT_EQ(count, 8) << contents;
  }
}

}  // namespace
}  // namespace wsdist::data
