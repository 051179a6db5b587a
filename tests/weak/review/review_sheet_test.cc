#include "weak/review/review_sheet.h"

#include <gtest/gtest.h>

namespace wsdist::weak {
namespace {

std::string FormatSheet(const data::DatasetColumns& columns, std::string_view mr) {
  const std::vector<ReviewRow> rows{{data::ParseMr(mr), "Fox, a trail.", "new"}};
  return FormatReviewSheet(columns, rows);
}

TEST(ReviewSheetTest, WritesSlotColumnsInUsersOrderAndEscapesFormulas) {
  EXPECT_EQ(FormatSheet({{"Blurb", "=Name", "Dogs"}, std::nullopt, 0},
                        "=name[@Fox], extras[lights], extras[rack]"),
            "\uFEFFBlurb,\"'=Name\",Dogs,extras,why chosen,draft approved,draft of Blurb\r\n"
            "\"Fox, a trail.\",\"'@Fox\",,\"lights | rack\",new,,\"Fox, a trail.\"\r\n");
}

TEST(ReviewSheetTest, WritesMrColumnIfSlotColumnsCannotHoldTheMr) {
  const std::string expected =
      "\uFEFFmr,text,why chosen,draft approved,draft of text\r\n"
      "[inform [name Fox ] ],\"Fox, a trail.\",new,,\"Fox, a trail.\"\r\n";
  EXPECT_EQ(FormatSheet({{"name", "blurb"}, std::nullopt, 1}, "[inform [name Fox ] ]"), expected);
  EXPECT_EQ(FormatSheet({}, "[inform [name Fox ] ]"), expected);
}

}  // namespace
}  // namespace wsdist::weak
