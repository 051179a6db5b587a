#include "pos/projection/projection.h"

#include <gmock/gmock.h>

#include "pos/projection/projected_observations.h"
#include "pos/test_helpers.h"

namespace wsdist::pos {
namespace {

// Sentence pairs with monotonic links, up to the length of the shorter sentence.
class ProjectionTest : public testing::Test {
 protected:
  size_t AddPair(const std::string& source, const std::string& target, int copy_count = 1) {
    sources_.insert(sources_.end(), copy_count, source);
    targets_.insert(targets_.end(), copy_count, target);
    return targets_.size() - 1;
  }

  Corpus ProjectLabels(ConstraintMode constraint_mode) const {
    const Corpus source = MakeCorpus(sources_);
    Corpus target = MakeCorpus(targets_);
    Alignments alignments(source.size());
    for (size_t pair = 0; pair < source.size(); ++pair) {
      for (uint16_t position = 0; position < std::min(source[pair].size(), target[pair].size());
           ++position) {
        alignments[pair].push_back({position, position});
      }
    }
    ProjectTags(source, alignments, lexicon, constraint_mode, target);
    return target;
  }

  Lexicon lexicon;

 private:
  std::vector<std::string> sources_;
  std::vector<std::string> targets_;
};

TEST_F(ProjectionTest, PaperModeIntersectsTopTwoTagsWithDictionary) {
  const size_t allowed = AddPair("x/NOUN x/NOUN x/NOUN", "a b c", 3);
  AddPair("x/VERB x/VERB x/VERB", "a b c", 2);
  const size_t excluded = AddPair("x/ADJ x/ADJ x/ADJ", "a b c listed unknown");
  lexicon.Add("b").dictionary_tags[0] = MakeTagSet(kVerb) | MakeTagSet(kAdj);
  lexicon.Add("c").dictionary_tags[0] = MakeTagSet(kAdv);
  lexicon.Add("listed").dictionary_tags[0] = MakeTagSet(kAdp);
  const Corpus target = ProjectLabels(ConstraintMode::kPaper);
  EXPECT_EQ(FormatSentence(target, allowed), "a/NOUN b/VERB c/NOUN");
  EXPECT_EQ(FormatSentence(target, excluded),
            "a/NOUN|VERB b/VERB c/NOUN|VERB|ADV listed/ADP unknown");
}

TEST_F(ProjectionTest, FixedTagsTakePrecedenceOverLinks) {
  const size_t linked = AddPair("x/DET x/NOUN x/NOUN", "du 1999 !", 30);
  const size_t unlinked = AddPair("", "du 1999 !");
  lexicon.Add("du").override_tags[0] = MakeTagSet(kAdp);
  for (const ConstraintMode constraint_mode : {ConstraintMode::kPaper, ConstraintMode::kInferred}) {
    const Corpus target = ProjectLabels(constraint_mode);
    EXPECT_EQ(FormatSentence(target, linked), "du/ADP 1999/NUM !/.");
    EXPECT_EQ(FormatSentence(target, unlinked), "du 1999 !");
  }
}

TEST_F(ProjectionTest, InferenceDropsSpuriousLinkAndKeepsAmbiguity) {
  const size_t noun = AddPair("x/DET x/NOUN x/ADV", "la marche vite", 40);
  const size_t verb = AddPair("x/PRON x/VERB x/ADV", "il marche vite", 40);
  const size_t spurious = AddPair("x/PRON x/VERB x/ADP", "il marche vite");
  lexicon.Add("marche").dictionary_tags[0] = MakeTagSet(kNoun) | MakeTagSet(kVerb);
  const Corpus target = ProjectLabels(ConstraintMode::kInferred);
  EXPECT_EQ(FormatSentence(target, noun), "la/DET marche/NOUN vite/ADV");
  EXPECT_EQ(FormatSentence(target, verb), "il/PRON marche/VERB vite/ADV");
  EXPECT_EQ(FormatSentence(target, spurious), "il/PRON marche/VERB vite/ADV");
}

TEST(ProjectedObservationsTest, MarksContextsWithTagShifts) {
  const Corpus source = MakeCorpus({"of/ADP the/DET trade/NOUN deal/NOUN maybe/ADV|X"});
  EXPECT_THAT(ExtractObservations(source, {{{1, 0}, {2, 2}, {3, 1}, {4, 3}}},
                                  MakeCorpus({"du traité commercial peut-être"})),
              testing::ElementsAre(kFusedArticle, kNoun, kNounModifier, kNoObservation));
}

}  // namespace
}  // namespace wsdist::pos
