#pragma once

#include <algorithm>
#include <ranges>
#include <span>

#include "infer/token_batches.h"
#include "models/student/dual_model.h"

// In both functions `process` maps a span of inputs to a vector with one output for each.
namespace wsdist::infer {

// Processes batches of a fixed row count, possibly on several threads.
template <typename Input, typename Process>
auto MapBatches(const models::DualModel& model, std::span<const Input> inputs,
                const Process& process) {
  decltype(process(inputs)) outputs(inputs.size());
  model.ForEachBatch(std::ssize(inputs), [&](int64_t begin, int64_t end) {
    std::ranges::move(process(inputs.subspan(begin, end - begin)), outputs.begin() + begin);
  });
  return outputs;
}

// Processes one such batch, in several parts if padding it would exceed 256 tokens for each row of
// a full batch.
template <typename Process>
auto MapWithinTokenBudget(const models::DualModel& model,
                          std::span<const data::AlignedExample> batch, const Process& process) {
  const size_t max_padded_tokens = model.device_context().device.is_cuda() ? 262'144 : 32'768;
  decltype(process(batch)) outputs;
  for (const auto part : SplitByTokenCount(batch, max_padded_tokens))
    outputs.append_range(process(part) | std::views::as_rvalue);
  return outputs;
}

}  // namespace wsdist::infer
