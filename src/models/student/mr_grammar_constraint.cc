#include "models/student/mr_grammar_constraint.h"

namespace wsdist::models {
namespace {

constexpr int64_t kStartState = 0;
constexpr int64_t kFirstSlotState = 2;

}  // namespace

MrGrammarConstraint::MrGrammarConstraint(const nn::DeviceContext& device_context,
                                         const StudentVocabulary& vocabulary, int64_t row_count)
    : device_context_(device_context), vocabulary_(&vocabulary), open_slots_(row_count) {
  const data::Schema& schema = vocabulary.schema();
  const MrVocabulary& mr_vocabulary = vocabulary.mr_vocabulary();
  const std::vector<int32_t>& first_token_ids = mr_vocabulary.first_token_ids();
  std::vector<float> penalties((kFirstSlotState + schema.size()) * mr_vocabulary.size(),
                               decode::kConstraintPenalty);
  const auto allow = [&](int64_t state, int64_t id) {
    penalties[state * mr_vocabulary.size() + id] = 0;
  };
  allow(kFirstSlotState - 1, decode::kEosId);
  for (int32_t slot = 0; slot < schema.size(); ++slot) {
    allow(kFirstSlotState + slot, MrVocabulary::kCloseId);
    for (int32_t id = first_token_ids[slot] + MrVocabulary::kCopiedOffset;
         id < first_token_ids[slot + 1]; ++id) {
      if (!mr_vocabulary.IsPredictable(id)) continue;
      for (const int32_t parent : schema[slot].parents) {
        allow(kFirstSlotState + parent, id);
        if (parent < 0) allow(kStartState, id);
      }
    }
  }
  penalties_by_parent_ = device_context.CopyToDevice(penalties).view({-1, mr_vocabulary.size()});
}

Tensor MrGrammarConstraint::ComputePenalties() const {
  std::vector<int64_t> states;
  states.reserve(open_slots_.size());
  for (const std::vector<int32_t>& open_slots : open_slots_) {
    states.push_back(started_ ? kFirstSlotState + (open_slots.empty() ? -1 : open_slots.back())
                              : kStartState);
  }
  return penalties_by_parent_.index_select(0, device_context_.CopyToDevice(states));
}

void MrGrammarConstraint::Step(const Tensor& token_ids) {
  started_ = true;
  const std::vector<int32_t> host_token_ids = nn::CopyToHost<int32_t>(token_ids);
  for (size_t row = 0; row < host_token_ids.size(); ++row) {
    const int32_t slot = vocabulary_->mr_vocabulary().GetSlotIndex(host_token_ids[row]);
    if (host_token_ids[row] == MrVocabulary::kCloseId && !open_slots_[row].empty()) {
      open_slots_[row].pop_back();
    } else if (slot >= 0 && slot < vocabulary_->schema().size() &&
               vocabulary_->schema()[slot].can_have_children) {
      open_slots_[row].push_back(slot);
    }
  }
}

void MrGrammarConstraint::Reorder(const Tensor& rows) {
  std::vector<std::vector<int32_t>> open_slots;
  for (const int64_t row : nn::CopyToHost<int64_t>(rows)) open_slots.push_back(open_slots_[row]);
  open_slots_ = std::move(open_slots);
}

}  // namespace wsdist::models
