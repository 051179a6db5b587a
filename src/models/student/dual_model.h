#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/student/lstm_decoder.h"
#include "models/student/ngram_prior.h"
#include "models/student/nlu_head.h"

namespace wsdist::models {

inline constexpr const char* kModelKind = "model";

// Row indices of the result of DualModel::ComputeLosses.
enum LossIndex : uint8_t { kNlgLoss, kNluLoss, kTextLoss, kMrLoss, kDivergenceLoss, kMarginalLoss };

struct DualModelBatch {
  EncoderInput mrs;
  EncoderInput texts;
  TeacherForcingBatch text_targets;
  MrTargets mr_targets;
};

// The joint NLG (MR to text) and NLU (text to MR) model. Both the student and the teacher use it.
class DualModel {
 public:
  // The weights are zero until they are initialized or loaded.
  DualModel(const nn::DeviceContext& device_context, StudentVocabulary vocabulary,
            const StudentConfig& config, nn::ExecutionMode mode);
  // Loads a model for inference.
  DualModel(const nn::DeviceContext& device_context, const store::ArtifactReader& file);
  void Write(store::ArtifactWriter& file) const;

  // Non-empty `seeds`, one per pair, enable dropout.
  DualModelBatch BuildBatch(std::span<const EncodedPair> pairs, const RowSeeds& seeds = {}) const;
  // Returns the name of each row of the result of ComputeLosses.
  std::vector<std::string> GetLossNames() const;
  // [losses, pairs]
  Tensor ComputeLosses(const DualModelBatch& batch) const;

  // Returns `beam_size` hypotheses per MR, best first, as token IDs of the output vocabulary.
  std::vector<std::vector<decode::Hypothesis>> GenerateWithBeamSearch(
      std::span<const data::AlignedExample> mrs, int64_t beam_size, bool constrained = true) const;
  std::vector<decode::Hypothesis> SampleTexts(std::span<const data::AlignedExample> mrs,
                                              const RowSeeds& seeds) const;
  // Returns the highest-probability MR for each text, or a sampled MR if `seeds` is not empty.
  std::vector<std::vector<data::ResolvedNode>> ParseTexts(
      std::span<const data::AlignedExample> texts, const RowSeeds& seeds = {}) const;

  // Encodes `examples` in parallel.
  std::vector<EncodedPair> EncodeExamples(std::span<const data::AlignedExample> examples,
                                          bool with_text_targets = true) const;

  // Splits [0, count) into batches and calls process_batch(begin, end) for each, without gradients
  // and possibly on several threads.
  void ForEachBatch(int64_t count,
                    const std::function<void(int64_t, int64_t)>& process_batch) const;

  const nn::DeviceContext& device_context() const { return device_context_; }
  const StudentVocabulary& vocabulary() const { return vocabulary_; }
  nn::Parameters& parameters() { return parameters_; }

 private:
  // Returns search(decoder, constraint).
  template <typename Search>
  auto RunDecoder(std::span<const data::AlignedExample> mrs, bool constrained,
                  const Search& search) const;

  nn::DeviceContext device_context_;
  StudentVocabulary vocabulary_;
  StudentConfig config_;
  nn::Parameters parameters_;
  nn::Linear to_latent_;

 public:
  const BiLstmEncoder mr_encoder;
  const BiLstmEncoder text_encoder;
  const std::unique_ptr<const NluHead> nlu_head;
  const LstmDecoder nlg_decoder;
  std::optional<NgramPrior> ngram_prior;
};

}  // namespace wsdist::models
