#include "decode/constraints/coverage_constraint.h"

#include <algorithm>

namespace wsdist::decode {

CoverageConstraint::CoverageConstraint(const nn::DeviceContext& device_context, Options options,
                                       std::vector<data::CoverageState> coverage_states)
    : device_context_(device_context),
      options_(std::move(options)),
      coverage_states_(std::move(coverage_states)) {
  options_.actions.push_back({data::DecoderAction::Kind::kWord});
  for (size_t i = 0; i < options_.actions.size(); ++i) {
    token_ids_by_action_.emplace(options_.actions[i], i);
    has_copy_tokens_ =
        has_copy_tokens_ || options_.actions[i].kind == data::DecoderAction::Kind::kCopy;
  }
  for (const data::CoverageState& coverage_state : coverage_states_) {
    row_max_lengths_.push_back(options_.steps_before_forced_completion +
                               coverage_state.GetMaxRemainingActions());
    max_length_ = std::max(max_length_, row_max_lengths_.back());
  }
}

Tensor CoverageConstraint::ComputePenalties() const {
  const size_t action_count = options_.actions.size();
  const bool is_unconstrained =
      !options_.enforced && token_ids_by_action_.contains({data::DecoderAction::Kind::kClose});
  std::vector<float> penalties(coverage_states_.size() * action_count,
                               is_unconstrained ? 0 : kConstraintPenalty);
  std::vector<data::DecoderAction> allowed_actions;
  for (size_t row = 0; !is_unconstrained && row < coverage_states_.size(); ++row) {
    const bool must_complete =
        step_ + coverage_states_[row].GetMaxRemainingActions() >= row_max_lengths_[row];
    coverage_states_[row].GetAllowedActions(options_.enforced && must_complete, allowed_actions);
    if (!options_.enforced) allowed_actions.push_back({data::DecoderAction::Kind::kEnd});
    for (data::DecoderAction action : allowed_actions) {
      if (action.kind == data::DecoderAction::Kind::kCopy && !has_copy_tokens_)
        action = {data::DecoderAction::Kind::kWord};
      const auto [begin, end] = token_ids_by_action_.equal_range(action);
      for (auto entry = begin; entry != end; ++entry)
        penalties[row * action_count + entry->second] = 0;
    }
  }
  return device_context_.CopyToDevice(penalties).view({-1, static_cast<int64_t>(action_count)});
}

void CoverageConstraint::Step(const Tensor& token_ids) {
  ++step_;
  const std::vector<int64_t> host_token_ids = nn::CopyToHost<int64_t>(token_ids);
  for (size_t row = 0; row < host_token_ids.size(); ++row) {
    data::CoverageState& coverage_state = coverage_states_[row];
    const data::DecoderAction& action =
        options_.actions[std::min<size_t>(host_token_ids[row], options_.actions.size() - 1)];
    if (action.kind == data::DecoderAction::Kind::kWord && !has_copy_tokens_) {
      coverage_state.ApplyAction({data::DecoderAction::Kind::kCopy}, coverage_state.current_node());
    } else {
      coverage_state.ApplyAction(action);
    }
  }
}

void CoverageConstraint::Reorder(const Tensor& rows) {
  std::vector<data::CoverageState> coverage_states;
  std::vector<int64_t> row_max_lengths;
  coverage_states.reserve(rows.numel());
  for (const int64_t row : nn::CopyToHost<int64_t>(rows)) {
    coverage_states.push_back(coverage_states_[row]);
    row_max_lengths.push_back(row_max_lengths_[row]);
  }
  coverage_states_ = std::move(coverage_states);
  row_max_lengths_ = std::move(row_max_lengths);
}

}  // namespace wsdist::decode
