#include "models/student/ngram_prior.h"

#include <gtest/gtest.h>

#include "base/temporary_directory.h"
#include "decode/decoder.h"
#include "models/student/test_vocabulary.h"
#include "store/artifact.h"

namespace wsdist::models {
namespace {

class NgramPriorTest : public testing::Test {
 protected:
  // Returns the bonus for the last word of `text`.
  float ComputeLastBonus(const NgramPrior& prior, std::string_view text) const {
    std::vector<int32_t> token_ids =
        vocabulary.EncodeExample(domain.MakeExample("name[Fox]", text)).text_token_ids;
    token_ids.pop_back();
    return prior.ComputeTokenBonus(std::span(token_ids).first(token_ids.size() - 1),
                                   token_ids.back());
  }

  const data::TestDomain domain{data::MakeSlotListDomain().schema,
                                {{"name[Fox]", "Fox is a fine walk"},
                                 {"name[Alder Way]", "Alder Way is a fine walk"},
                                 {"name[Café Ridge]", "Café Ridge is a fine walk"},
                                 {"name[Fox]", "Fox is a fine stroll and"}}};
  const StudentVocabulary vocabulary = BuildTestVocabulary(domain);
  const NgramPrior ngram_prior{vocabulary, domain.MakeExamples()};
};

TEST_F(NgramPriorTest, FavorsFrequentNgramsRegardlessOfCopiedValues) {
  EXPECT_GT(ComputeLastBonus(ngram_prior, "Fox is a fine walk"),
            ComputeLastBonus(ngram_prior, "Fox is a walk"));
  EXPECT_GT(ComputeLastBonus(ngram_prior, "Fox is a walk"),
            ComputeLastBonus(ngram_prior, "Fox is a fine stroll"));
  EXPECT_GT(ComputeLastBonus(ngram_prior, "Fox is"), ComputeLastBonus(ngram_prior, "and is"));
  EXPECT_LT(ComputeLastBonus(ngram_prior, "Fox is a fine stroll"), 0);
}

TEST_F(NgramPriorTest, FavorsEosWhereLabeledTextsEnd) {
  const std::vector<int32_t> text =
      vocabulary.EncodeExample(domain.MakeExamples()[0]).text_token_ids;
  EXPECT_GT(ngram_prior.ComputeTokenBonus(std::span(text).first(5), decode::kEosId),
            ngram_prior.ComputeTokenBonus(std::span(text).first(3), decode::kEosId));
}

TEST_F(NgramPriorTest, RepeatedNgramsScoreZero) {
  EXPECT_EQ(ComputeLastBonus(ngram_prior, "Fox is a fine walk and is a fine walk"),
            ComputeLastBonus(ngram_prior, "Fox is a fine stroll"));
}

TEST_F(NgramPriorTest, RoundTripsThroughArtifact) {
  const base::TemporaryDirectory directory;
  for (const NgramPrior& prior : {ngram_prior, NgramPrior(vocabulary, {})}) {
    store::ArtifactWriter file(directory / "prior.h5", "model");
    prior.Write(file);
    file.Commit();
    const NgramPrior loaded(store::ArtifactReader(directory / "prior.h5", "model"));
    for (const char* text : {"Fox", "Fox is a fine walk", "Fox is a stroll"})
      EXPECT_EQ(ComputeLastBonus(loaded, text), ComputeLastBonus(prior, text));
  }
}

}  // namespace
}  // namespace wsdist::models
