#include "eval/scores.h"

#include <algorithm>
#include <cmath>

#include "data/test_helpers.h"
#include "eval/metric_tokenizers.h"

namespace wsdist::eval {
namespace {

TestSet MakeTestSet(const std::vector<std::vector<std::string>>& references) {
  return {std::vector<data::Mr>(references.size()), references};
}

TEST(TokenizeMtevalTest, FollowsTheScript) {
  EXPECT_EQ(
      data::CollapseWhitespace(TokenizeMteval("It isn't Family-friendly, É (£10.50); £20-25.")),
      "it isn't family-friendly , É ( £10.50 ) ; £20 - 25 .");
  EXPECT_EQ(data::CollapseWhitespace(TokenizeMteval("A&amp;B<skipped> a.,5")), "a & b a . ,5");
}

TEST(TokenizeTreebankTest, DropsPunctuationAndSplitsClitics) {
  EXPECT_EQ(data::CollapseWhitespace(
                TokenizeTreebank("CAFÉ’s centre., £20-25! It isn't 4.5/5, -3; cannot a/b")),
            "café 's centre. £ 20-25 it is n't 4.5 5 -3 can not a/b");
}

TEST(ScoreGenerationTest, PerfectOutputs) {
  const GenerationScores scores =
      ScoreGeneration(MakeTestSet({{"a b c d"}, {"e f g h"}}), {"A b c d", "e f g h"});
  EXPECT_DOUBLE_EQ(scores.bleu, 100);
  EXPECT_DOUBLE_EQ(scores.nist, 3);  // Each of eight words carries three bits, and the rest none.
  EXPECT_DOUBLE_EQ(scores.rouge_l, 1);
  EXPECT_DOUBLE_EQ(scores.cider, 10);
}

TEST(ScoreGenerationTest, EmptyOutputsScoreZero) {
  const GenerationScores scores = ScoreGeneration(MakeTestSet({{"a b"}, {"."}}), {"", ""});
  EXPECT_THAT((std::vector{scores.bleu, scores.nist, scores.rouge_l, scores.cider}),
              testing::Each(0));
}

TEST(ScoreGenerationTest, BleuClipsSmoothsAndPenalizesShortness) {
  // Four of 4 words match, and one of 3 bigrams. The last orders get 1/2 and 1/4 of a match.
  EXPECT_NEAR(ScoreGeneration(MakeTestSet({{"a a x a b y", "a z z z z z z"}}), {"b a a a"}).bleu,
              100 * std::exp(1 - 6.0 / 4) * std::pow(4.0 / 4 * 1 / 3 * 0.5 / 2 * 0.25, 0.25), 1e-9);
  // Of references equally close in length, the shorter counts, so there is no penalty.
  EXPECT_DOUBLE_EQ(ScoreGeneration(MakeTestSet({{"a b c d", "a b"}}), {"a b c"}).bleu, 100);
}

size_t ComputeReferenceLcsLength(const std::string& left, const std::string& right) {
  std::vector<std::vector<size_t>> best(left.size() + 1, std::vector<size_t>(right.size() + 1));
  for (size_t i = 0; i < left.size(); ++i) {
    for (size_t j = 0; j < right.size(); ++j) {
      best[i + 1][j + 1] =
          left[i] == right[j] ? best[i][j] + 1 : std::max(best[i][j + 1], best[i + 1][j]);
    }
  }
  return best.back().back();
}

TEST(ScoreGenerationTest, RougeMatchesThePlainAlgorithmPastSixtyFourWords) {
  base::Random random(6);
  const std::vector<std::string> output_words{"a", "b", "c", "dddddddd"};
  const std::vector<std::string> reference_words{"a", "b", "c", "d", "e"};
  const auto spaced = [](const std::string& letters) {
    std::string text;
    for (const char letter : letters) text += {letter, ' '};
    return text;
  };
  for (int trial = 0; trial < 200; ++trial) {
    const std::string output = data::JoinRandomPieces(random, output_words, 80) + "a";
    const std::string reference = data::JoinRandomPieces(random, reference_words, 200) + "a";
    const auto common = static_cast<double>(ComputeReferenceLcsLength(output, reference));
    const double precision = common / static_cast<double>(output.size());
    const double recall = common / static_cast<double>(reference.size());
    ASSERT_NEAR(ScoreGeneration(MakeTestSet({{spaced(reference)}}), {spaced(output)}).rouge_l,
                2.44 * precision * recall / (recall + 1.44 * precision), 1e-12);
  }
}

TEST(ScoreGenerationTest, TheOrderOfSegmentsAndReferencesDoesNotMatter) {
  base::Random random(7);
  const std::vector<std::string> words{"a ", "b ", "c. ", "£2-3 ", "é,"};
  const auto text = [&] { return data::JoinRandomPieces(random, words, 15); };
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<std::vector<std::string>> references(6);
    std::vector<std::string> outputs(6);
    std::ranges::generate(references, [&] { return std::vector{text(), text(), text()}; });
    std::ranges::generate(outputs, text);
    const GenerationScores before = ScoreGeneration(MakeTestSet(references), outputs);
    std::ranges::reverse(references);
    std::ranges::reverse(outputs);
    for (auto& texts : references) random.Shuffle(texts);
    const GenerationScores after = ScoreGeneration(MakeTestSet(references), outputs);
    ASSERT_NEAR(after.bleu, before.bleu, 1e-9);
    ASSERT_NEAR(after.nist, before.nist, 1e-9);
    ASSERT_NEAR(after.rouge_l, before.rouge_l, 1e-9);
    ASSERT_NEAR(after.cider, before.cider, 1e-9);
  }
}

TEST(ScoreParsingTest, CountsWholeMrsAndSumsSlotsOverTheCorpus) {
  const TestSet test = {{data::ParseMr("a[1], b[2]"), data::ParseMr("c[3]")},
                        {{"x", "y", "z"}, {"w"}}};
  const ParsingScores scores = ScoreParsing(
      test, {data::ParseMr("b[2], a[1]"), data::ParseMr("a[1]"), {}, data::ParseMr("c[3], d[4]")});
  EXPECT_DOUBLE_EQ(scores.joint_accuracy, 25);
  EXPECT_DOUBLE_EQ(scores.slot_f1, 100.0 * 2 * 4 / (7 + 5));
  EXPECT_THROW(ScoreParsing(test, {}), std::invalid_argument);
}

TEST(FormatScoresTest, ShowsOnlyWhatWasScored) {
  const Scores scores = {std::nullopt, ParsingScores{50, 62.5}};
  EXPECT_EQ(FormatScores(scores, false), "Joint accuracy  50.00%\nSlot F1         62.50%\n");
  EXPECT_EQ(FormatScores(scores, true),
            "{\"joint_accuracy\": 50.000000, \"slot_f1\": 62.500000}\n");
}

}  // namespace
}  // namespace wsdist::eval
