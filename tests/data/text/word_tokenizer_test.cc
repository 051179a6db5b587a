#include "data/text/word_tokenizer.h"

#include "data/test_helpers.h"

namespace wsdist::data {
namespace {

std::string FormatSplitWords(std::string_view text) {
  std::string formatted;
  for (const Word& word : SplitWords(text)) formatted += (word.after_space ? " " : "|") + word.text;
  return formatted.substr(1);
}

TEST(SplitWordsTest, SplitsLettersNumbersAndSymbols) {
  EXPECT_EQ(FormatSplitWords("  Café's £10.50, 1,000-ish 3km."),
            "Café|'|s £|10.50|, 1,000|-|ish 3|km|.");
  EXPECT_EQ(FormatSplitWords("It is 5. Or 6,"), "It is 5|. Or 6|,");
  EXPECT_TRUE(SplitWords(" \u00a0\n").empty());
}

TEST(SplitWordsTest, KeepsMarksWithTheirLetters) {
  EXPECT_EQ(FormatSplitWords("Cafe\u0301s हिन्दी 한국어"), "Cafe\u0301s हिन्दी 한국어");
}

TEST(SplitWordsTest, SplitsUnspacedScriptsAtEachCharacter) {
  EXPECT_EQ(FormatSplitWords("東京のCafe店 น้ำ"), "東|京|の|Cafe|店 น้|ำ");
}

TEST(JoinWordsTest, InvertsSplitWords) {
  base::Random random(3);
  for (int trial = 0; trial < 5000; ++trial) {
    const std::string text = MakeRandomText(random) + (trial % 10 == 0 ? "\xE2\x82" : "");
    ASSERT_EQ(JoinWords(SplitWords(text)), CollapseWhitespace(text));
  }
}

TEST(NormalizeForMatchingTest, DropsCaseAndAccentsButNotVowelSigns) {
  EXPECT_EQ(NormalizeForMatching("CAFÉ Cafe\u0301 Straße ΟΔΌΣ"), "cafe cafe strasse οδοσ");
  EXPECT_NE(NormalizeForMatching("कि"), NormalizeForMatching("का"));
}

TEST(GetWordShapeTest, DependsOnFirstCharacter) {
  EXPECT_EQ(GetWordShape("élan"), WordShape::kLower);
  EXPECT_EQ(GetWordShape("Élan"), WordShape::kCapitalized);
  EXPECT_EQ(GetWordShape("10.5"), WordShape::kNumber);
  for (const char* word : {"£", "東", ""}) EXPECT_EQ(GetWordShape(word), WordShape::kOther);
}

TEST(CapitalizeTest, ChangesOnlyALetterThatStartsTheText) {
  EXPECT_EQ(Capitalize("élan vital"), "Élan vital");
  EXPECT_EQ(Capitalize("¿qué?"), "¿Qué?");
  EXPECT_EQ(Capitalize("3 rooms"), "3 rooms");
  EXPECT_EQ(Capitalize(""), "");
}

TEST(CollapseWhitespaceTest, HandlesAllUnicodeWhitespace) {
  for (char32_t code_point = 1; code_point < 0x3100; ++code_point) {
    std::string character;
    AppendCharacter(code_point, character);
    const std::string text = character + "a " + character + "b" + character;
    ASSERT_EQ(CollapseWhitespace(text), IsSpace(code_point) ? "a b" : text)
        << static_cast<int>(code_point);
  }
}

TEST(QuoteForMessageTest, TruncatesAtCharacterBoundary) {
  std::string text = "a\n";
  for (int count = 0; count < 100; ++count) text += "東";
  EXPECT_EQ(QuoteForMessage(text), "\"a " + text.substr(2, 60) + "...\"");
}

TEST(FindClosestMatchTest, SuggestsOnlyCloseCandidates) {
  const std::vector<std::string> names = {"labeled", "unlabeled", "run_dir", "seed"};
  EXPECT_EQ(FindClosestMatch("labelled", names), "labeled");
  EXPECT_EQ(FindClosestMatch("Sede", names), "seed");
  EXPECT_EQ(FindClosestMatch("dir", names), "run_dir");
  EXPECT_EQ(FindClosestMatch("colour", names), "");
}

}  // namespace
}  // namespace wsdist::data
