#include "run/system_variant.h"

#include "base/error.h"

namespace wsdist::run {

const SystemVariant& GetSystemVariant(SystemName name) {
  using enum UnpairedTextSource;
  // Indexed by SystemName.
  static constexpr auto kVariants = std::to_array<SystemVariant>({
      {.uses_weak_pairs = true, .unpaired_texts = kRejectedAnnotations},
      {.uses_labeled_pairs = false,
       .uses_weak_pairs = true,
       .unpaired_texts = kRejectedAnnotations},
      {.unpaired_share = 0.25, .unpaired_texts = kTextsFile},
      {.unpaired_share = 0.25, .unpaired_texts = kAllAnnotations},
      {.unpaired_share = 0.25},
      {.is_coupled = false},
      {.has_student = false},
  });
  return kVariants.at(static_cast<size_t>(name));
}

void CheckStudentSettings(const PipelineConfig& settings) {
  const SystemVariant& system = GetSystemVariant(settings.system);
  if (!system.has_student) {
    throw base::InputError(
        "--system=annotator has no student; `wsdist run` and `wsdist experiment` score it");
  }
  if (system.unpaired_texts == UnpairedTextSource::kTextsFile && settings.texts.empty())
    throw base::InputError("--system=jug needs --texts, a file of texts without MRs");
  const bool has_labeled_pairs = system.uses_labeled_pairs && settings.clean_share > 0;
  const bool has_weak_pairs = system.uses_weak_pairs && settings.weak_share > 0;
  if (!has_labeled_pairs && !has_weak_pairs) {
    throw base::InputError("--system, --weak_share and --clean_share leave no pairs to train on");
  }
}

}  // namespace wsdist::run
