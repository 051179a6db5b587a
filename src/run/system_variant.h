#pragma once

#include <cstdint>

#include "run/pipeline_config.h"

namespace wsdist::run {

enum class UnpairedTextSource : uint8_t {
  kNone,
  kRejectedAnnotations,
  kAllAnnotations,
  kTextsFile
};

// The values that --system selects: a row of the paper's Table 2.
struct SystemVariant {
  bool has_student = true;  // Otherwise the annotator is fine-tuned in both directions and scored.
  bool uses_labeled_pairs = true;
  bool uses_weak_pairs = false;
  bool is_coupled = true;     // The two directions share a latent, and train autoencoders.
  double unpaired_share = 0;  // The flag's default.
  UnpairedTextSource unpaired_texts = UnpairedTextSource::kNone;
};

const SystemVariant& GetSystemVariant(SystemName name);

// Throws InputError unless the settings define a student and give it pairs to train on.
void CheckStudentSettings(const PipelineConfig& settings);

}  // namespace wsdist::run
