#include "weak/training/dual_learning.h"

#include "base/random.h"

namespace wsdist::weak {
namespace {

constexpr int kSampleCount = 2;

// Returns kSampleCount pairs for each item, with the missing MR or text sampled from the student.
std::vector<data::AlignedExample> SamplePseudoPairs(const models::DualModel& student,
                                                    std::span<const UnpairedExample> items) {
  const at::NoGradGuard no_grad;
  const data::Schema& schema = student.vocabulary().schema();
  struct DirectionBatch {
    std::vector<data::AlignedExample> inputs;
    models::RowSeeds seeds;
    std::vector<size_t> rows;
  };
  DirectionBatch mrs;
  DirectionBatch texts;
  std::vector<data::AlignedExample> pairs(kSampleCount * items.size());
  for (size_t row = 0; row < pairs.size(); ++row) {
    const UnpairedExample& item = items[row / kSampleCount];
    DirectionBatch& side = item.mr.empty() ? texts : mrs;
    side.inputs.push_back(data::BuildAlignedExample(schema, data::ParseMr(item.mr), item.text));
    side.seeds.push_back(base::Random(item.seed, "draw", row % kSampleCount).Next());
    side.rows.push_back(row);
  }
  if (!mrs.rows.empty()) {
    const std::vector<decode::Hypothesis> generated = student.SampleTexts(mrs.inputs, mrs.seeds);
    for (size_t i = 0; i < generated.size(); ++i) {
      pairs[mrs.rows[i]] = student.vocabulary().output_vocabulary().DecodeText(
          generated[i].token_ids, mrs.inputs[i].nodes);
    }
  }
  if (!texts.rows.empty()) {
    const auto parsed = student.ParseTexts(texts.inputs, texts.seeds);
    for (size_t i = 0; i < parsed.size(); ++i) {
      pairs[texts.rows[i]] = data::BuildAlignedExample(schema, schema.ToMr(parsed[i]),
                                                       items[texts.rows[i] / kSampleCount].text);
    }
  }
  return pairs;
}

}  // namespace

Tensor ComputeDualLearningLosses(const models::DualModel& student,
                                 std::span<const UnpairedExample> items) {
  const std::vector<models::EncodedPair> pairs =
      student.EncodeExamples(SamplePseudoPairs(student, items));
  const auto count = std::ssize(pairs);
  const auto loss_count = std::ssize(student.GetLossNames());
  // An item's samples share their dropout, so that it adds no noise to their comparison.
  models::RowSeeds seeds;
  std::vector<float> supervised_weights(loss_count * count);
  std::vector<float> policy_weights(loss_count * count);
  std::vector<float> reward_weights(loss_count * count);
  for (int64_t row = 0; row < count; ++row) {
    const UnpairedExample& item = items[row / kSampleCount];
    const bool is_text = item.mr.empty();
    const int64_t reconstruction = (is_text ? models::kNlgLoss : models::kNluLoss) * count + row;
    seeds.push_back(item.seed);
    supervised_weights[reconstruction] =
        supervised_weights[(is_text ? models::kTextLoss : models::kMrLoss) * count + row] =
            1.0F / kSampleCount;
    policy_weights[(is_text ? models::kNluLoss : models::kNlgLoss) * count + row] =
        1.0F / kSampleCount;
    reward_weights[reconstruction] =
        1.0F / static_cast<float>(is_text ? pairs[row].text_token_ids.size()
                                          : pairs[row].mr_token_ids.size());
  }
  const auto matrix = [&](const std::vector<float>& values) {
    return student.device_context().CopyToDevice(values).view({loss_count, count});
  };
  const Tensor losses = student.ComputeLosses(student.BuildBatch(pairs, seeds));
  // The reward is the mean log likelihood of the item, given the sampled side.
  const Tensor rewards =
      losses.detach().mul(matrix(reward_weights)).sum(0).neg().view({-1, kSampleCount});
  const Tensor advantages = rewards.sub(rewards.flip(1)).clamp(-1, 1).view({1, count});
  // It has a gradient but no value, so the losses that are logged keep their meaning.
  const Tensor reinforced = losses.sub(losses.detach()).mul(advantages.mul(matrix(policy_weights)));
  return losses.mul(matrix(supervised_weights)).add(reinforced).sum(1);
}

}  // namespace wsdist::weak
