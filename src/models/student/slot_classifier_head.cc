#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "kernels/common/scalar.h"
#include "models/student/nlu_head.h"
#include "nn/layers/attention.h"

namespace wsdist::models {
namespace {

// The logits of an MR.
struct SlotLogits {
  Tensor token_logits;  // [count * slots, MR vocabulary size]. Other slots' tokens are masked.
  Tensor span_logits;   // [count * pointers, max_length]. Undefined without pointers.

  Tensor ComputeLosses(const MrTargets& targets, int64_t count) const {
    Tensor losses =
        nn::ComputeCrossEntropy(token_logits, targets.token_ids).view({count, -1}).sum(1);
    if (!span_logits.defined()) return losses;
    return losses.add(
        nn::ComputeCrossEntropy(span_logits, targets.value_spans).view({count, -1}).sum(1));
  }
};

class SlotClassifier {
 public:
  SlotClassifier(nn::Parameters& parameters, const std::string& name, int64_t hidden_size,
                 const Tensor& slot_mask, int64_t pointer_count)
      : slot_count_(slot_mask.size(0)),
        pointer_count_(pointer_count),
        slot_mask_(slot_mask),
        position_scorer_(parameters, name + ".positions", 2 * hidden_size,
                         nn::RoundUp(slot_count_ + pointer_count_, 8)),
        state_projection_(parameters, name + ".from_states", 2 * hidden_size, slot_mask.size(1)),
        latent_projection_(parameters, name + ".from_latent", hidden_size, slot_mask.size(1)) {}

  SlotLogits operator()(const EncoderOutput& encoder_output) const {
    const nn::PackedLayout& layout = encoder_output.layout;
    // [count, slots + pointers, max_length]
    const Tensor scores = nn::PadPacked(position_scorer_(encoder_output.states), layout)
                              .transpose(1, 2)
                              .add(nn::BuildPaddingMask(layout).unsqueeze(1));
    const auto slice_scores = [&](int64_t begin, int64_t count) {
      return scores.narrow(1, begin, count).contiguous().view({-1, layout.max_length});
    };
    const Tensor attended = nn::ApplyAttentionWeights(
        slice_scores(0, slot_count_).softmax(1),
        nn::PackedLayout::MakeUniform(scores.device(), layout.sequence_count, slot_count_),
        encoder_output.states, layout);
    const Tensor token_logits =
        slot_mask_.add(latent_projection_(encoder_output.latent).unsqueeze(1))
            .add(state_projection_(attended).view({layout.sequence_count, slot_count_, -1}));
    return {token_logits.flatten(0, 1),
            pointer_count_ > 0 ? slice_scores(slot_count_, pointer_count_) : Tensor()};
  }

 private:
  int64_t slot_count_;
  int64_t pointer_count_;
  Tensor slot_mask_;            // [slots, MR vocabulary size]: 0 or kMaskedLogit.
  nn::Linear position_scorer_;  // Scores a state for each slot's attention and each pointer.
  nn::Linear state_projection_;
  nn::Linear latent_projection_;
};

Tensor BuildSlotMask(const nn::DeviceContext& device_context, const MrVocabulary& mr_vocabulary) {
  const std::vector<int32_t>& first = mr_vocabulary.first_token_ids();
  std::vector<float> mask((first.size() - 1) * mr_vocabulary.size(), kernels::kMaskedLogit);
  for (int32_t id = first.front(); id < first.back(); ++id) {
    if (mr_vocabulary.IsPredictable(id))
      mask[mr_vocabulary.GetSlotIndex(id) * mr_vocabulary.size() + id] = 0;
  }
  return device_context.CopyToDevice(mask).view({-1, mr_vocabulary.size()});
}

// The argmax of `logits` plus this noise is a sample from their softmax (Gumbel-max trick).
Tensor SampleGumbelNoise(const nn::DeviceContext& device_context, const RowSeeds& seeds,
                         const Tensor& logits) {
  constexpr float kMinUniform = 1e-9F;
  std::vector<float> noise;
  for (const uint64_t seed : seeds) {
    base::Random random(seed);
    std::generate_n(std::back_inserter(noise), logits.numel() / std::ssize(seeds),
                    [&] { return -std::log(-std::log(std::max(random.Uniform(), kMinUniform))); });
  }
  return device_context.CopyToDevice(noise).view(logits.sizes());
}

// Returns each slot's first pointer index, then the total. An open-vocabulary slot has two
// pointers.
std::vector<int64_t> ComputePointerOffsets(const data::Schema& schema) {
  std::vector<int64_t> first{0};
  for (const data::Slot& slot : schema.slots())
    first.push_back(first.back() + (slot.is_open_vocabulary ? 2 : 0));
  return first;
}

class SlotClassifierHead : public NluHead {
 public:
  SlotClassifierHead(nn::Parameters& parameters, int64_t hidden_size,
                     const StudentVocabulary& vocabulary, const nn::DeviceContext& device_context)
      : vocabulary_(&vocabulary),
        device_context_(device_context),
        pointer_offsets_(ComputePointerOffsets(vocabulary.schema())),
        text_classifier_(parameters, "text_reader", hidden_size,
                         BuildSlotMask(device_context, vocabulary.mr_vocabulary()),
                         pointer_offsets_.back()),
        mr_classifier_(parameters, "mr_reader", hidden_size,
                       BuildSlotMask(device_context, vocabulary.mr_vocabulary()), 0) {}

  MrTargets BuildTargets(std::span<const EncodedPair> pairs,
                         const RowSeeds& /*seeds*/) const override {
    const MrVocabulary& mr_vocabulary = vocabulary_->mr_vocabulary();
    std::vector<int64_t> token_ids;
    std::vector<int64_t> spans;
    for (const EncodedPair& pair : pairs) {
      const auto pair_targets =
          token_ids.insert(token_ids.end(), mr_vocabulary.first_token_ids().begin(),
                           mr_vocabulary.first_token_ids().end() - 1);
      const auto pointers = spans.insert(spans.end(), pointer_offsets_.back(), -1);
      for (const int32_t position : pair.node_positions) {
        const int32_t id = pair.mr_token_ids[position];
        pair_targets[mr_vocabulary.GetSlotIndex(id)] = mr_vocabulary.IsPredictable(id) ? id : -1;
        if (pair.value_spans[position][0] < 0) continue;
        std::ranges::copy(pair.value_spans[position],
                          pointers + pointer_offsets_[mr_vocabulary.GetSlotIndex(id)]);
      }
    }
    return {device_context_.CopyToDevice(token_ids), device_context_.CopyToDevice(spans)};
  }

  std::vector<Tensor> ComputeLosses(const MrTargets& targets, const EncoderOutput& texts,
                                    const EncoderOutput* mrs) const override {
    std::vector<Tensor> losses{
        text_classifier_(texts).ComputeLosses(targets, texts.layout.sequence_count)};
    if (mrs != nullptr)
      losses.push_back(mr_classifier_(*mrs).ComputeLosses(targets, texts.layout.sequence_count));
    return losses;
  }

  std::vector<std::vector<data::ResolvedNode>> PredictMrs(
      const EncoderOutput& texts, std::span<const data::AlignedExample> examples,
      const RowSeeds& seeds) const override {
    const MrVocabulary& mr_vocabulary = vocabulary_->mr_vocabulary();
    const SlotLogits logits = text_classifier_(texts);
    const std::vector<int32_t> token_ids =
        nn::CopyToHost<int32_t>((seeds.empty() ? logits.token_logits
                                               : logits.token_logits.add(SampleGumbelNoise(
                                                     device_context_, seeds, logits.token_logits)))
                                    .argmax(1));
    const std::vector<float> spans = logits.span_logits.defined()
                                         ? nn::CopyToHost<float>(logits.span_logits)
                                         : std::vector<float>();
    const int64_t max_length = texts.layout.max_length;
    const int32_t slot_count = vocabulary_->schema().size();
    std::vector<std::vector<data::ResolvedNode>> mrs(examples.size());
    for (int64_t i = 0; i < std::ssize(examples); ++i) {
      for (int32_t slot = 0; slot < slot_count && !examples[i].words.empty(); ++slot) {
        const int32_t id = token_ids[i * slot_count + slot];
        if (id == mr_vocabulary.first_token_ids()[slot] + MrVocabulary::kAbsentOffset) continue;
        data::ResolvedNode& node = mrs[i].emplace_back(mr_vocabulary.DecodeNode(id));
        if (node.value >= 0) continue;
        const float* start_logits =
            &spans[(i * pointer_offsets_.back() + pointer_offsets_[slot]) * max_length];
        node = DecodeValueSpan(*vocabulary_, slot, examples[i].words, start_logits,
                               start_logits + max_length);
      }
    }
    return mrs;
  }

 private:
  const StudentVocabulary* vocabulary_;
  nn::DeviceContext device_context_;
  std::vector<int64_t> pointer_offsets_;
  SlotClassifier text_classifier_;
  SlotClassifier mr_classifier_;  // The MRs' autoencoder.
};

}  // namespace

std::unique_ptr<NluHead> MakeSlotClassifierHead(nn::Parameters& parameters,
                                                const StudentConfig& config,
                                                const StudentVocabulary& vocabulary,
                                                const nn::DeviceContext& device_context) {
  return std::make_unique<SlotClassifierHead>(parameters, config.hidden_size, vocabulary,
                                              device_context);
}

}  // namespace wsdist::models
