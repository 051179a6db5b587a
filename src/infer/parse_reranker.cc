#include "infer/parse_reranker.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "data/schema/copy_values.h"

namespace wsdist::infer {
namespace {

std::vector<float> ComputeNluNll(const models::DualModel& model,
                                 std::span<const models::EncodedPair> pairs,
                                 const models::EncoderOutput& texts) {
  return nn::CopyToHost<float>(
      model.nlu_head->ComputeLosses(model.nlu_head->BuildTargets(pairs, {}), texts, nullptr)[0]);
}

// The NLG decoder's negative log likelihood of each pair's text, given its MR.
std::vector<float> ComputeNlgNll(const models::DualModel& model,
                                 std::span<const models::EncodedPair> pairs) {
  const models::EncoderOutput mrs =
      model.mr_encoder(models::BuildMrEncoderInput(model.device_context(), pairs));
  const models::TeacherForcingBatch targets = models::BuildTextTeacherForcingBatch(
      model.device_context(), model.vocabulary().schema(), pairs, {});
  return nn::CopyToHost<float>(
      model.nlg_decoder.RunTeacherForcing(targets, {{models::DecoderTask::kTranslate, &mrs}})[0]
          .losses);
}

// Counts the copy values that are in only one of the MR and the text. `categorical_mentions` are
// those of the text.
float CountValueMismatches(const data::Schema& schema, const data::AlignedExample& pair,
                           std::span<const data::Mention> categorical_mentions) {
  const std::vector<data::Mention> mentions =
      data::FindValueMentions(schema, pair, data::NormalizeWords(pair.words));
  const auto is_unaligned = [&](const data::Mention& value) {
    return std::ranges::none_of(mentions, [&](const data::Mention& mention) {
      return mention.begin <= value.begin && value.end <= mention.end;
    });
  };
  return static_cast<float>(std::ssize(data::FindMissingValues(schema, pair.nodes, mentions)) +
                            std::ranges::count_if(categorical_mentions, is_unaligned));
}

// Returns the mentions of categorical copy values in each text.
std::vector<std::vector<data::Mention>> FindCategoricalMentions(
    const data::Schema& schema, std::span<const data::AlignedExample> texts) {
  const std::vector<data::ResolvedNode> copy_values = data::GetCategoricalCopyValues(schema);
  std::vector<std::string_view> values(copy_values.size());
  std::ranges::transform(copy_values, values.begin(), &data::ResolvedNode::text);
  std::vector<std::vector<data::Mention>> categorical_mentions(texts.size());
  std::ranges::transform(texts, categorical_mentions.begin(),
                         [&](const data::AlignedExample& text) {
                           return data::FindMentions(data::NormalizeWords(text.words), values);
                         });
  return categorical_mentions;
}

}  // namespace

std::vector<float> ComputeNluNll(const models::DualModel& model,
                                 std::span<const models::EncodedPair> pairs) {
  return ComputeNluNll(
      model, pairs,
      model.text_encoder(models::BuildTextEncoderInput(model.device_context(), pairs)));
}

std::vector<std::vector<data::ResolvedNode>> ParseWithReranking(
    const models::DualModel& model, std::span<const data::AlignedExample> texts,
    int64_t beam_size) {
  constexpr float kNlgNllWeight = 0.25F;  // A higher one favors MRs that copy rare words.
  constexpr float kMismatchPenalty = 5;
  const data::Schema& schema = model.vocabulary().schema();
  // Classifiers need no search, and a decoder of span annotations cannot score a plain text.
  if (beam_size == 1 || !schema.properties().is_structured ||
      schema.properties().has_span_annotations)
    return model.ParseTexts(texts);
  const models::EncoderOutput encoded = model.text_encoder(
      models::BuildTextEncoderInput(model.device_context(), model.EncodeExamples(texts, false)));
  std::vector<std::vector<data::ResolvedNode>> best_mrs(texts.size());
  std::vector<float> min_costs(texts.size(), std::numeric_limits<float>::infinity());
  std::vector<data::AlignedExample> candidates(texts.begin(), texts.end());
  const std::vector<std::vector<data::Mention>> categorical_mentions =
      FindCategoricalMentions(schema, texts);
  for (const auto& mrs : model.nlu_head->PredictNBestMrs(encoded, texts, beam_size)) {
    for (auto&& [candidate, mr] : std::views::zip(candidates, mrs))
      candidate.nodes = schema.ResolveMr(schema.ToMr(mr));  // Sorts nodes as in training.
    const std::vector<models::EncodedPair> pairs = model.EncodeExamples(candidates);
    const std::vector<float> nlu_nlls = ComputeNluNll(model, pairs, encoded);
    const std::vector<float> nlg_nlls = ComputeNlgNll(model, pairs);
    for (size_t i = 0; i < texts.size(); ++i) {
      const float cost =
          nlu_nlls[i] + kNlgNllWeight * nlg_nlls[i] +
          kMismatchPenalty * CountValueMismatches(schema, candidates[i], categorical_mentions[i]);
      if (cost >= min_costs[i]) continue;
      min_costs[i] = cost;
      best_mrs[i] = candidates[i].nodes;
    }
  }
  return best_mrs;
}

}  // namespace wsdist::infer
