#include <gmock/gmock.h>

#include "data/test_domains.h"

namespace wsdist::data {
namespace {

TEST(AlignedExampleTest, FormatsEachLabeledTextUnchanged) {
  for (const TestDomain& domain : {MakeSlotListDomain(), MakeTreeDomain()}) {
    for (const auto& [mr, text] : domain.pairs) {
      EXPECT_EQ(FormatText(domain.schema, domain.MakeExample(mr, text), TextFormat::kReference),
                text);
    }
  }
}

TEST(AlignedExampleTest, PlainTextHasRealValuesAndNoSpaceBeforePunctuation) {
  const TestDomain tides = MakeTreeDomain();
  EXPECT_EQ(FormatText(tides.schema, tides.MakeExamples()[0], TextFormat::kPlain),
            "It is high at Oban.");
}

TEST(AlignedExampleTest, SpansWithOneLabelAreAlignedByContent) {
  const TestDomain tides = MakeTreeDomain();
  EXPECT_EQ(FormatText(tides.schema, tides.MakeExamples()[4], TextFormat::kPlain),
            "High at Wick, low at Port Ellen");
}

TEST(AlignedExampleTest, DropsUnmatchedBracketsAndClosesOpenOnes) {
  const TestDomain tides = MakeTreeDomain();
  EXPECT_EQ(
      FormatText(tides.schema,
                 tides.MakeExample("[tell [tide low ] ]", "] [yes So ] [tell it is [tide low"),
                 TextFormat::kSpanAnnotated),
      "So [tell it is [tide low ] ]");
}

TEST(AlignedExampleTest, BracketsAreOrdinaryTextInADomainWithoutThem) {
  const TestDomain trails = MakeSlotListDomain();
  EXPECT_EQ(FormatText(trails.schema, trails.MakeExample("name[Fox]", "See [name Fox ] __x__"),
                       TextFormat::kPlain),
            "See [name Fox ] __x__");
}

}  // namespace
}  // namespace wsdist::data
