#include "models/student/dual_model.h"

#include "models/student/test_vocabulary.h"
#include "nn/device_fixture.h"

namespace wsdist::models {
namespace {

const RowSeeds kSeeds{11, 12, 13, 14, 15, 16, 17};

struct StudentFixture {
  StudentFixture(const nn::DeviceContext& device_context, const data::TestDomain& domain,
                 int64_t hidden_size = 24)
      : student(device_context, BuildTestVocabulary(domain),
                {.hidden_size = hidden_size, .layer_count = 2, .has_language_model = true},
                nn::ExecutionMode::kTraining),
        examples(domain.MakeExamples()),
        pairs(student.EncodeExamples(examples)) {
    student.parameters().InitializeRandomly(1);
  }

  // Accumulates the gradient of the total loss of pairs [begin, end), and returns the losses.
  Tensor RunForwardBackward(int64_t begin = 0, int64_t end = 7) const {
    const Tensor losses =
        student.ComputeLosses(student.BuildBatch(std::span(pairs).subspan(begin, end - begin),
                                                 {kSeeds.begin() + begin, kSeeds.begin() + end}));
    losses.sum().backward();
    return nn::CopyToHostFloat(losses);
  }

  DualModel student;
  std::vector<data::AlignedExample> examples;
  std::vector<EncodedPair> pairs;
};

class DualModelTest : public nn::DeviceTest {
 protected:
  void ExpectSameGradients(DualModel& student, DualModel& other) {
    const auto expected = nn::IndexParametersByName(other.parameters());
    // The gradient of a bias that a softmax cancels is only rounding error.
    const auto min_norm = 0.1 * other.parameters().gradient().abs().max().item<double>();
    for (const auto& [name, parameter] : nn::IndexParametersByName(student.parameters())) {
      const Tensor expected_gradient = nn::CopyToHostFloat(expected.at(name)->gradient);
      EXPECT_LE(
          nn::CopyToHostFloat(parameter->gradient).sub(expected_gradient).norm().item<double>(),
          2 * GetTolerance() * std::max(expected_gradient.norm().item<double>(), min_norm))
          << name;
      EXPECT_TRUE(expected_gradient.any().item<bool>()) << name << " has a zero gradient";
    }
  }

  const std::vector<data::TestDomain> domains{data::MakeSlotListDomain(), data::MakeTreeDomain()};
};
WSDIST_ON_EACH_DEVICE(DualModelTest);

TEST_P(DualModelTest, LossesAndGradientsMatchCpuFloat32) {
  for (const data::TestDomain& domain : domains) {
    StudentFixture fixture(device_context, domain);
    StudentFixture reference(nn::DeviceContext(), domain);
    const Tensor losses = fixture.RunForwardBackward();
    const Tensor expected = reference.RunForwardBackward();
    const std::vector<std::string> names = fixture.student.GetLossNames();
    ASSERT_EQ(losses.size(0), std::ssize(names));
    for (int64_t i = 0; i < losses.size(0); ++i) {
      EXPECT_TRUE(IsClose(losses[i], expected[i])) << names[i];
    }
    ExpectSameGradients(fixture.student, reference.student);
  }
}

TEST_P(DualModelTest, SplitBatchMatchesFullBatch) {
  for (const data::TestDomain& domain : domains) {
    StudentFixture split(device_context, domain);
    StudentFixture unsplit(device_context, domain);
    const Tensor first = split.RunForwardBackward(0, 3);
    const Tensor second = split.RunForwardBackward(3, 7);
    const Tensor expected = unsplit.RunForwardBackward();
    EXPECT_TRUE(IsClose(at::cat({first, second}, 1), expected));
    ExpectSameGradients(split.student, unsplit.student);
    EXPECT_FALSE(nn::IsNear(nn::CopyToHostFloat(unsplit.student.ComputeLosses(
                                unsplit.student.BuildBatch(unsplit.pairs))),
                            expected, 1e-3))
        << "dropout was off";
  }
}

TEST_P(DualModelTest, ParsingWithBeamSizeOneMatchesGreedySearch) {
  const at::NoGradGuard no_grad;
  const StudentFixture fixture(device_context, data::MakeTreeDomain());
  const DualModel& student = fixture.student;
  const EncoderOutput texts =
      student.text_encoder(BuildTextEncoderInput(device_context, fixture.pairs));
  const auto greedy = student.nlu_head->PredictMrs(texts, fixture.examples, {});
  const auto one_best = student.nlu_head->PredictNBestMrs(texts, fixture.examples, 1);
  const auto three_best = student.nlu_head->PredictNBestMrs(texts, fixture.examples, 3);
  ASSERT_EQ(three_best.size(), 3);
  for (size_t i = 0; i < greedy.size(); ++i) {
    EXPECT_EQ(data::HashMr(one_best[0][i]), data::HashMr(greedy[i]));
    for (const auto& mrs : three_best) EXPECT_FALSE(mrs[i].empty());
  }
}

// Beam search reorders and removes rows, and each row's coverage features must follow its state.
TEST_P(DualModelTest, BeamScoreMatchesTeacherForcingLikelihood) {
  const at::NoGradGuard no_grad;
  for (const data::TestDomain& domain : domains) {
    const StudentFixture fixture(device_context, domain);
    const DualModel& student = fixture.student;
    const auto beams = student.GenerateWithBeamSearch(fixture.examples, 3);
    std::vector<EncodedPair> pairs;
    std::vector<float> expected;
    for (size_t i = 0; i < beams.size(); ++i) {
      for (const decode::Hypothesis& text : beams[i]) {
        ASSERT_TRUE(text.has_eos);
        EncodedPair& pair = pairs.emplace_back(
            student.vocabulary().EncodeExample({fixture.examples[i].nodes}, false));
        pair.text_token_ids = text.token_ids;
        pair.text_token_ids.push_back(decode::kEosId);
        const std::vector<data::DecoderAction> actions =
            student.vocabulary().output_vocabulary().GetActions();
        data::CoverageState coverage_state(domain.schema, fixture.examples[i].nodes);
        for (int32_t step = 0; step < std::ssize(pair.text_token_ids); ++step) {
          AppendCoverageFeatures(coverage_state, step, pair.coverage_features);
          coverage_state.ApplyAction(pair.text_token_ids[step] < std::ssize(actions)
                                         ? actions[pair.text_token_ids[step]]
                                         : data::DecoderAction());
        }
        expected.push_back(-text.score);
      }
    }
    // In a step that penalizes all words, the penalty rounds a log probability to three decimals.
    EXPECT_TRUE(nn::IsNear(nn::CopyToHostFloat(student.ComputeLosses(student.BuildBatch(pairs))[0]),
                           at::tensor(expected), std::max(GetTolerance() / 5, 1e-4)));
  }
}

TEST_P(DualModelTest, UntrainedModelRealizesAllNodesAndParsesWellFormedMrs) {
  const at::NoGradGuard no_grad;
  const data::TestDomain domain = data::MakeTreeDomain();
  const StudentFixture fixture(device_context, domain);
  const std::vector<data::AlignedExample> mrs{
      domain.MakeExample("[but [tell [tide low ] ] [tell [__port__ Å ] ] ]")};
  const data::AlignedExample generated =
      fixture.student.vocabulary().output_vocabulary().DecodeText(
          fixture.student.GenerateWithBeamSearch(mrs, 2)[0][0].token_ids, mrs[0].nodes);
  EXPECT_EQ(generated.span_boundaries.size(), 10);
  EXPECT_EQ(data::FindValueMentions(domain.schema, generated, data::NormalizeWords(generated.words))
                .size(),
            2);
  for (const std::vector<data::ResolvedNode>& mr : fixture.student.ParseTexts(fixture.examples)) {
    EXPECT_FALSE(mr.empty());
    const std::vector<int32_t> parents = data::ComputeParentIndices(mr);
    for (size_t i = 0; i < mr.size(); ++i) {
      EXPECT_EQ(std::ranges::count(domain.schema[mr[i].slot].parents,
                                   parents[i] < 0 ? -1 : mr[parents[i]].slot),
                1);
    }
  }
}

// CPU float32 is the other tests' reference, so it is checked against finite differences.
void ExpectGradientsMatchFiniteDifferences(const data::TestDomain& domain) {
  StudentFixture fixture(nn::InitializeDevice({.precision = "float32"}, -1, 1), domain, 8);
  DualModel& student = fixture.student;
  const DualModelBatch batch = student.BuildBatch(fixture.pairs, kSeeds);
  student.ComputeLosses(batch).sum().backward();
  const at::NoGradGuard no_grad;
  for (const auto& [name, parameter] : nn::IndexParametersByName(student.parameters())) {
    constexpr double kStep = 0.02;
    const auto gradient_norm = parameter->gradient.norm().item<double>();
    const Tensor direction = parameter->gradient / std::max(gradient_norm, 1e-9);
    const Tensor master = parameter->master;
    const Tensor start = master.clone();
    const auto compute_loss_at = [&](double step) {
      master.copy_(start + step * direction);
      return student.ComputeLosses(batch).sum(at::kDouble).item<double>();
    };
    const double loss_plus = compute_loss_at(kStep);
    const double loss_minus = compute_loss_at(-kStep);
    master.copy_(start);
    EXPECT_NEAR((loss_plus - loss_minus) / (2 * kStep), gradient_norm, 0.01 * gradient_norm + 0.005)
        << name;
  }
}

TEST(DualModelGradientTest, GradientsMatchFiniteDifferences) {
  ExpectGradientsMatchFiniteDifferences(data::MakeSlotListDomain());
  ExpectGradientsMatchFiniteDifferences(data::MakeTreeDomain());
}

}  // namespace
}  // namespace wsdist::models
