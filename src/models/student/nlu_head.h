#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "models/student/bilstm_encoder.h"

namespace wsdist::models {

// The targets of an NluHead. Each implementation defines which fields are set, and their layout.
struct MrTargets {
  Tensor token_ids;
  Tensor value_spans;
  std::optional<TeacherForcingBatch> teacher_forcing = {};
};

// The student's NLU head. The vocabulary passed to its factory must outlive it.
class NluHead {
 public:
  virtual ~NluHead() = default;

  virtual MrTargets BuildTargets(std::span<const EncodedPair> pairs,
                                 const RowSeeds& seeds) const = 0;
  // Returns the MRs' negative log-likelihoods, each [sequences]: given `texts` and, if `mrs` is not
  // null, given `mrs` (autoencoding).
  virtual std::vector<Tensor> ComputeLosses(const MrTargets& targets, const EncoderOutput& texts,
                                            const EncoderOutput* mrs) const = 0;
  // Returns the highest-probability MR for each example, or a sampled MR if `seeds` is not empty.
  virtual std::vector<std::vector<data::ResolvedNode>> PredictMrs(
      const EncoderOutput& texts, std::span<const data::AlignedExample> examples,
      const RowSeeds& seeds) const = 0;
  // Returns [at most beam_size][examples] MRs, in descending order of probability.
  virtual std::vector<std::vector<std::vector<data::ResolvedNode>>> PredictNBestMrs(
      const EncoderOutput& texts, std::span<const data::AlignedExample> examples,
      int64_t /*beam_size*/) const {
    return {PredictMrs(texts, examples, {})};
  }
};

// One classifier per slot, each with its own attention, and span pointers for open-vocabulary
// values.
std::unique_ptr<NluHead> MakeSlotClassifierHead(nn::Parameters& parameters,
                                                const StudentConfig& config,
                                                const StudentVocabulary& vocabulary,
                                                const nn::DeviceContext& device_context);
// An LSTM decoder that generates one node per step, only under a parent seen in training, with span
// pointers for open-vocabulary values.
std::unique_ptr<NluHead> MakeTreeDecoderHead(nn::Parameters& parameters,
                                             const StudentConfig& config,
                                             const StudentVocabulary& vocabulary,
                                             const nn::DeviceContext& device_context);

// Returns the value of the span of `words` that maximizes the sum of its start and end logits.
data::ResolvedNode DecodeValueSpan(const StudentVocabulary& vocabulary, int32_t slot,
                                   std::span<const data::Word> words, const float* start_logits,
                                   const float* end_logits);

}  // namespace wsdist::models
