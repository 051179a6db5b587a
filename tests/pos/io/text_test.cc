#include <gmock/gmock.h>

#include "pos/io/tokenizer.h"
#include "pos/tagger/word_form.h"
#include "pos/test_helpers.h"

namespace wsdist::pos {
namespace {

base::StringTable MakeStringTable(const std::vector<std::string>& strings) {
  base::StringTable table;
  for (const std::string& text : strings) table.Add(text);
  return table;
}

std::string TokenizeLine(std::string_view line, const std::vector<std::string>& clitics = {}) {
  return JoinWords(Tokenizer(MakeStringTable(clitics)).Split(line));
}

TEST(TokenizerTest, SplitsPunctuationInAnyScript) {
  EXPECT_EQ(TokenizeLine("¿Qué?\u00A0«Ναι», لا؟ हिन्दी।"), "¿ Qué ? « Ναι » , لا ؟ हिन्दी ।");
  EXPECT_EQ(TokenizeLine("Wait... no--yes!! (5%)"), "Wait ... no -- yes ! ! ( 5 % )");
}

TEST(TokenizerTest, DoesNotSplitNumbersOrCompounds) {
  EXPECT_EQ(TokenizeLine("3,5 1.000 12:30 EU:n well-known a,b."),
            "3,5 1.000 12:30 EU:n well-known a , b .");
}

TEST(TokenizerTest, SplitsOnlyKnownClitics) {
  const std::vector<std::string> clitics = {"l'", "qu'", "n't", "'s"};
  EXPECT_EQ(TokenizeLine("L’an qu'l'on aujourd'hui", clitics), "L’ an qu' l' on aujourd'hui");
  EXPECT_EQ(TokenizeLine("don't John's", clitics), "do n't John 's");
  EXPECT_EQ(TokenizeLine("l' an l ' an it ' s", clitics), "l' an l' an it 's");
}

TEST(TokenizerTest, InfersCliticsFromDistinctContexts) {
  EXPECT_EQ(InferClitics(MakeStringTable(
                {"l'an l'eau l'ami l'or l'île d'or aujourd'hui", "Ann's Bob's Cy's Di's Ed's"})),
            MakeStringTable({"'s", "l'"}));
}

TEST(TokenizerTest, PreservesAllCharactersExceptSpaces) {
  const std::vector<std::string> pieces = {" ", " ", "l", "s", "n",  "t",      "é",  "7", "'",
                                           "’", "-", ".", ",", "字", "\u0301", "😀", ":"};
  Tokenizer tokenizer(MakeStringTable({"l'", "n't", "'s"}));
  base::Random random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    std::string line = JoinRandomPieces(pieces, 12, random);
    std::string joined;
    for (const std::string_view token : tokenizer.Split(line)) {
      ASSERT_FALSE(token.empty()) << line;
      joined += token;
    }
    std::erase(line, ' ');
    ASSERT_EQ(joined, line);
  }
}

TEST(WordFormTest, NormalizesCaseDigitsApostrophesAndVowelPoints) {
  EXPECT_EQ(NormalizeWord("L’Été-24").key, "l'été-00");
  EXPECT_EQ(NormalizeWord("L’Été-24").shape, "A.Aa-0");
  EXPECT_EQ(NormalizeWord("كَتَبَ").key, "كتب");
  EXPECT_EQ(NormalizeWord("हिन्दी").key, "हिन्दी");
}

TEST(WordFormTest, DistinguishesNumbersFromPunctuation) {
  EXPECT_TRUE(NormalizeWord("1.000,5").is_number());
  EXPECT_FALSE(NormalizeWord("1st").is_number());
  EXPECT_TRUE(NormalizeWord("«").is_punctuation());
  EXPECT_FALSE(NormalizeWord("%").is_punctuation());
}

TEST(WordFormTest, CountsCharactersAndNotBytes) {
  EXPECT_EQ(GetPrefix("ñandú", 2), "ña");
  EXPECT_EQ(GetSuffix("ñandú", 2), "dú");
  EXPECT_EQ(GetSuffix("ñ", 3), "ñ");
  EXPECT_EQ(CountCharacters("ñandú"), 5);
}

}  // namespace
}  // namespace wsdist::pos
