#include "data/mr/mr.h"

#include "data/test_helpers.h"

namespace wsdist::data {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(ParseMrTest, ReadsSlotsInOrder) {
  EXPECT_THAT(
      GetSlotValuePairs(ParseMr("name[Café, Bar (2)], customer rating[5 out of 5], name[]")),
      ElementsAre(SlotValuePair{"name", "Café, Bar (2)"},
                  SlotValuePair{"customer rating", "5 out of 5"}, SlotValuePair{"name", ""}));
}

TEST(ParseMrTest, IgnoresHowItWasTyped) {
  for (const char* text : {"a b[c d],e[f]", " a  b [ c\u00a0d ] ,\n e[f], ", "a b[c\td]; e[f];"}) {
    EXPECT_EQ(FormatMr(ParseMr(text)), "a b[c d], e[f]") << text;
  }
}

TEST(ParseMrTest, BlankIsTheEmptyMr) {
  EXPECT_EQ(ParseMr(" "), Mr{});
  EXPECT_EQ(FormatMr({}), "");
}

TEST(ParseMrTest, BackslashesMatterOnlyBeforeBrackets) {
  EXPECT_THAT(GetSlotValuePairs(ParseMr(R"(a[x\[1\]], b[\\host\dir], c[end\\])")),
              ElementsAre(SlotValuePair{"a", "x[1]"}, SlotValuePair{"b", R"(\\host\dir)"},
                          SlotValuePair{"c", R"(end\)"}));
}

TEST(ParseMrTest, ErrorsHaveTheColumnInCharacters) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"é[x], b[y", "no ] closes the value of \"b\" (column 8 "},
      {"a[x, b[y]", "no ] closes the value of \"a\" (column 2 "},
      {"a[x] b[y]", "no comma before \"b[y]\" (column 6 "},
      {"a[x]]", "no comma before \"]\" (column 5 "},
      {"a[x], b", "expected slot[value] but found \"b\" (column 7 "},
      {"a[x],, b[y]", "(column 6 "},
      {"[a [b x ]", "no ] closes \"a\" (column 1 "},
      {"[a x ] ]", "this ] closes nothing (column 8 "},
      {"[a [b ] x ]", "expected [ or ] but found \"x ]\" (column 9 "},
      {"[[a ] ]", "no label follows [ (column 1 "},
      {"a(b=c", "no ) closes \"a\" (column 2 "},
      {"a(b[c], d[e]", "no ) ends the MR to close this ( (column 2 "},
      {"a(b=c) d()", "no @, & or comma before the next act at \"d()\" (column 8 "},
      {"so [a [b c ] ]", "the words \"so\" stand before the tree"},
      {"a(=c)", "expected a slot's name"},
      {"(b=c)", "expected act(...)"},
      {"{\"a\": }", "not valid JSON at byte 7"},
      {"{\"\": 1}", "a key of the MR is empty"},
      {"1\ta[x]", "(column 1 "}};
  for (const auto& entry : cases) {
    EXPECT_THAT(CaptureInputError([&] { ParseMr(entry.first); }), HasSubstr(entry.second));
  }
}

TEST(ParseMrTest, RejectsTooManyNodes) {
  std::string text;
  for (size_t slot = 0; slot < kMaxMrNodes; ++slot) text += "a[b], ";
  EXPECT_EQ(ParseMr(text).roots.size(), kMaxMrNodes);
  EXPECT_THAT(CaptureInputError([&] { ParseMr(text + "a[b]"); }),
              HasSubstr("more than 1000 slots"));
}

TEST(ParseMrTest, RejectsTooManyLevels) {
  const auto nested = [](size_t depth, const char* open, const char* leaf, char close) {
    std::string text;
    for (size_t level = 0; level < depth; ++level) text += open;
    return CaptureInputError([&] { ParseMr(text + leaf + std::string(depth, close)); });
  };
  EXPECT_EQ(nested(kMaxMrDepth, "[a ", "x", ']'), "(accepted)");
  EXPECT_EQ(nested(kMaxMrDepth, "{\"a\":", "1", '}'), "(accepted)");
  for (const size_t depth : {kMaxMrDepth + 1, size_t{100'000}}) {
    EXPECT_THAT(nested(depth, "[a ", "x", ']'), HasSubstr("more than 32 levels"));
    EXPECT_THAT(nested(depth, "{\"a\":", "1", '}'), HasSubstr("more than 32 levels"));
  }
}

struct SyntaxTestCase {
  const char* text;
  MrSyntax syntax;
  const char* as_tree;
  const char* printed = text;
};

TEST(ParseMrTest, ReadsEverySyntax) {
  using enum MrSyntax;
  const std::vector<SyntaxTestCase> cases = {
      {"length (km)[3], a\\, b[]", kSlots, R"([length\ (km) 3 ] [a,\ b ])"},
      {"[__A__ [B x y ] [C ] ] [D ]", kTree, "[__A__ [B x y ] [C ] ] [D ]"},
      {"[a[b x]]", kTree, "[a [b x ] ]", "[a [b x ] ]"},
      {"ask ( a = ? ) @ say ( b = Jo's & co , ltd ; b = x @ y )", kSpacedActs,
       "[ask [a ? ] ] [say [b Jo's & co , ltd ] [b x @ y ] ]"},
      {"say ( a = 't Hoekje ; b = Jo's ; c = )", kSpacedActs,
       "[say [a 't Hoekje ] [b Jo's ] [c ] ]", R"(say ( a = '\'t Hoekje' ; b = Jo's ; c ))"},
      {"bye (  = ? )", kSpacedActs, "[bye ]", "bye ( = ? )"},
      {"?check(a='x; y';b=yes;c)", kQuotedActs, "[?check [a x; y ] [b yes ] [c ] ]"},
      {R"(say(a="x", b=y (z), c='Jo's'))", kQuotedActs, "[say [a x ] [b y (z) ] [c Jo's ] ]",
       R"(say(a=x;b='y (z)';c='Jo\'s'))"},
      {"bye()", kQuotedActs, "[bye ]"},
      {"say(a[E (all): x, y], b[])", kBracketActs, "[say [a E (all): x, y ] [b ] ]"},
      {R"({"z": 4.50, "n": null, "b": [true, "x"], "o": [{"k": -1}, {}]})", kJson,
       "[z 4.50 ] [b true ] [b x ] [o [k -1 ] ] [o ]",
       R"({"z": "4.50", "b": ["true", "x"], "o": [{"k": "-1"}, ""]})"}};
  for (const auto& [text, syntax, as_tree, printed] : cases) {
    const Mr mr = ParseMr(text);
    EXPECT_EQ(mr.syntax, syntax) << text;
    EXPECT_EQ(FormatMr({mr.roots, kTree}), as_tree);
    EXPECT_EQ(FormatMr(mr), printed);
  }
}

Mr MakeRandomMrOfAnySyntax(base::Random& random) {
  const auto syntax = static_cast<MrSyntax>(random.UniformInt(6));
  if (syntax == MrSyntax::kSlots) return {MakeRandomForest(random, 1, false), syntax};
  if (syntax == MrSyntax::kTree || syntax == MrSyntax::kJson) {
    return {MakeRandomForest(random, 3, true), syntax};
  }
  return {MakeRandomForest(random, 2, false), syntax};
}

TEST(FormatMrTest, ParsesBackWhateverTheLabelsAndValuesHold) {
  base::Random random(1);
  for (int trial = 0; trial < 30'000; ++trial) {
    const Mr mr = MakeRandomMrOfAnySyntax(random);
    Mr again;
    ASSERT_EQ(CaptureInputError([&] { again = ParseMr(FormatMr(mr)); }), "(accepted)")
        << FormatMr(mr);
    ASSERT_EQ(again, mr) << FormatMr(mr);
    ASSERT_EQ(again.syntax, mr.syntax) << FormatMr(mr);
  }
}

TEST(FormatMrTest, FallsBackToATree) {
  const Mr deep = ParseMr("[a x [b [c y ] ] ]");
  EXPECT_EQ(FormatMr({deep.roots, MrSyntax::kSlots}), FormatMr(deep));
  EXPECT_EQ(FormatMr({deep.roots, MrSyntax::kQuotedActs}), FormatMr(deep));
}

TEST(ParseMrTest, CorruptTextIsRejectedOrRoundTrips) {
  base::Random random(2);
  int accepted = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string text = FormatMr(MakeRandomMrOfAnySyntax(random));
    text.replace(random.UniformInt(text.size() + 1), random.UniformInt(3),
                 MakeRandomText(random, 2));
    Mr mr;
    if (CaptureInputError([&] { mr = ParseMr(text); }) != "(accepted)") continue;
    ++accepted;
    ASSERT_EQ(ParseMr(FormatMr(mr)), mr) << text;
  }
  EXPECT_GT(accepted, 2000);
}

TEST(HaveSameStructureTest, ComparesParentsButNotOrder) {
  const Mr mr = ParseMr("say(a=1;b=2) @ say(c=3)");
  EXPECT_TRUE(HaveSameStructure(mr, ParseMr("say(c=3) @ say(b=2;a=1)")));
  EXPECT_FALSE(HaveSameStructure(mr, ParseMr("say(a=1) @ say(b=2;c=3)")));
}

TEST(SlotValuePairsTest, JoinsTheLabelsOfATree) {
  const Mr tree = {{{"inform", "", {{"date", "", {{"day", "3", {}}}}, {"sky", "clear", {}}}}}};
  EXPECT_THAT(GetSlotValuePairs(tree), ElementsAre(SlotValuePair{"inform/date/day", "3"},
                                                   SlotValuePair{"inform/sky", "clear"}));
}

TEST(SlotFScoreTest, CountsPairsInAnyOrderAndRepeatsOnce) {
  const auto score = [](const char* a, const char* b) {
    return ComputeSlotFScore(ParseMr(a), ParseMr(b));
  };
  EXPECT_DOUBLE_EQ(score("a[1], b[2]", "b[2], a[1]"), 1);
  EXPECT_DOUBLE_EQ(score("a[1], b[2], c[3]", "a[1], b[9]"), 0.4);
  EXPECT_DOUBLE_EQ(score("a[1], a[1], a[1]", "a[1]"), 0.5);
  EXPECT_DOUBLE_EQ(score("a[1]", ""), 0);
  EXPECT_DOUBLE_EQ(score("", ""), 1);
}

}  // namespace
}  // namespace wsdist::data
