#include <gmock/gmock.h>

#include <cmath>
#include <format>

#include "base/temporary_directory.h"
#include "pos/tagger/crf.h"
#include "pos/tagger/model.h"
#include "pos/tagger/tagger.h"
#include "pos/tagger/word_classes.h"
#include "pos/test_helpers.h"

namespace wsdist::pos {
namespace {

std::string TagSentence(const TaggerModel& model, const std::string& sentence) {
  Corpus corpus = MakeCorpus({sentence});
  TagCorpus(model, corpus);
  return FormatSentence(corpus, 0);
}

// Three words with random scores, small enough to list every path.
struct CrfFixture {
  CrfFixture() {
    base::Random random(1);
    for (TagScores& row : transitions)
      std::ranges::generate(row, [&] { return 2 * random.Uniform(); });
    for (TagScores& row : scores) std::ranges::generate(row, [&] { return 2 * random.Uniform(); });
  }

  std::map<std::vector<Tag>, double> EnumeratePaths(std::span<const TagSet> allowed) const {
    std::map<std::vector<Tag>, double> paths;
    for (int code = 0; code < kTagCount * kTagCount * kTagCount; ++code) {
      std::vector<Tag> path;
      double score = 0;
      for (int remainder = code;
           path.size() < 3 && ContainsTag(allowed[path.size()], remainder % kTagCount);
           remainder /= kTagCount) {
        const int previous_tag = path.empty() ? kTagCount : int{path.back()};
        score += transitions[previous_tag][remainder % kTagCount] +
                 scores[path.size()][remainder % kTagCount];
        path.push_back(static_cast<Tag>(remainder % kTagCount));
      }
      if (path.size() == 3) paths[path] = score;
    }
    return paths;
  }

  double ComputeLogProbability() const {
    const auto sum_path_probabilities = [&](std::span<const TagSet> allowed) {
      double sum = 0;
      for (const auto& [path, score] : EnumeratePaths(allowed)) sum += std::exp(score);
      return sum;
    };
    return std::log(sum_path_probabilities(labels) /
                    sum_path_probabilities(std::vector(3, kAnyTag)));
  }

  Transitions transitions;
  std::vector<TagScores> scores{3};
  std::vector<TagSet> labels = {MakeTagSet(kNoun) | MakeTagSet(kDet), kAnyTag, kOpenClassTags};
};

TEST(CrfTest, GradientMatchesFiniteDifferences) {
  CrfFixture fixture;
  std::vector<TagScores> score_gradient = fixture.scores;
  const Transitions transition_gradient =
      ComputeCrfGradient(fixture.transitions, fixture.labels, score_gradient);
  const double before = fixture.ComputeLogProbability();
  const auto estimate_derivative = [&](float& weight) {
    const float original = std::exchange(weight, weight + 0x1p-10F);
    const double after = fixture.ComputeLogProbability();
    weight = original;
    return (after - before) * 0x1p10;
  };
  for (int tag = 0; tag < kTagCount; ++tag) {
    for (int position = 0; position < 3; ++position) {
      EXPECT_NEAR(score_gradient[position][tag], estimate_derivative(fixture.scores[position][tag]),
                  1e-3);
    }
    for (const int previous_tag : std::array<int, 3>{kNoun, kAdv, kTagCount}) {
      EXPECT_NEAR(transition_gradient[previous_tag][tag],
                  estimate_derivative(fixture.transitions[previous_tag][tag]), 1e-3);
    }
  }
}

TEST(CrfTest, FindsTheBestAllowedPath) {
  const CrfFixture fixture;
  const auto paths = fixture.EnumeratePaths(fixture.labels);
  const auto best = std::ranges::max_element(paths, {}, [](auto& path) { return path.second; });
  EXPECT_EQ(DecodeViterbi(fixture.transitions, fixture.scores, fixture.labels), best->first);
}

class LearnerTest : public testing::TestWithParam<TrainingOptions> {};
INSTANTIATE_TEST_SUITE_P(AllLearners, LearnerTest,
                         testing::Values(TrainingOptions{},
                                         TrainingOptions{.update_rule = UpdateRule::kForEach},
                                         TrainingOptions{.learner = Learner::kCrf}));

// Only the contexts of other words determine the tag of "fish".
Corpus MakeAmbiguousCorpus() {
  std::vector<std::string> sentences;
  for (int copy = 0; copy < 10; ++copy) {
    for (const char* word : {"dog", "cup", "map"}) {
      sentences.push_back(std::format("the/DET {}/NOUN ./.", word));
    }
    for (const char* word : {"run", "eat", "see"}) {
      sentences.push_back(std::format("we/PRON {}/VERB ./.", word));
    }
    sentences.insert(sentences.end(), {"the/DET fish/NOUN|VERB .", "we/PRON fish/NOUN|VERB .", ""});
  }
  return MakeCorpus(sentences);
}

TEST_P(LearnerTest, ResolvesAmbiguousLabelsByContext) {
  const TaggerModel model = TrainTagger(MakeAmbiguousCorpus(), {}, GetParam());
  EXPECT_EQ(TagSentence(model, "the fish ."), "the/DET fish/NOUN ./.");
  EXPECT_EQ(TagSentence(model, "we fish ."), "we/PRON fish/VERB ./.");
  EXPECT_EQ(TagSentence(model, "we wuzzle ."), "we/PRON wuzzle/VERB ./.");
  EXPECT_EQ(TagSentence(model, "we ¡ ."), "we/PRON ¡/. ./.");
  EXPECT_EQ(TagSentence(model, ""), "");
}

TEST_P(LearnerTest, RoundTripsThroughModelFile) {
  const base::TemporaryDirectory directory;
  Lexicon lexicon;
  lexicon.Add("swim").dictionary_tags[0] = MakeTagSet(kVerb);
  lexicon.Add("map").override_tags[1] = MakeTagSet(kOther);
  lexicon.IndexStems();
  const TaggerModel model = TrainTagger(MakeAmbiguousCorpus(), lexicon, GetParam());
  SaveModel(model, directory / "tagger.h5");
  const TaggerModel loaded = LoadModel(directory / "tagger.h5");
  base::Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const std::string sentence =
        JoinRandomPieces({"the ", "we ", "fish ", "Map ", "swim", "s ", ". ", "7"}, 8, random);
    ASSERT_EQ(TagSentence(loaded, sentence), TagSentence(model, sentence));
  }
}

TEST(TaggerTest, PredictsSameTagsAfterCacheOverflow) {
  const TaggerModel model = TrainTagger(MakeAmbiguousCorpus(), {}, {});
  std::vector<std::string> sentences = {"we fish", "", "the fish"};
  for (int word = 0; word <= 100'000; ++word) sentences[1] += std::format("{} ", word);
  Corpus corpus = MakeCorpus(sentences);
  TagCorpus(model, corpus);
  EXPECT_EQ(FormatSentence(corpus, 2), "the/DET fish/NOUN");
}

// There are more words than classes, so some must share one.
TEST(WordClassesTest, SeparatesWordsWithDifferentContexts) {
  base::Random random(1);
  std::vector<std::string> sentences(3000);
  for (std::string& sentence : sentences) {
    for (const char kind : {'d', 'n', 'v'})
      sentence += std::format("{}{} ", kind, random.UniformInt(40));
  }
  sentences.emplace_back("rare");
  const Corpus corpus = MakeCorpus(sentences);
  const std::vector<uint16_t> classes = ClusterWords(corpus);
  std::map<uint16_t, char> kinds;
  for (int32_t word = 0; word < corpus.vocabulary.size(); ++word) {
    const char kind = corpus.vocabulary[word][0];
    EXPECT_EQ(kinds.emplace(classes[word], kind).first->second, kind);
  }
  EXPECT_EQ(kinds[0], 'r');
}

}  // namespace
}  // namespace wsdist::pos
