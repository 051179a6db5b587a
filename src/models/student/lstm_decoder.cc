#include "models/student/lstm_decoder.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include <format>

#include "nn/layers/attention.h"

namespace wsdist::models {

class LstmDecoder::IncrementalDecoder : public decode::Decoder {
 public:
  IncrementalDecoder(const LstmDecoder& decoder, EncoderOutput encoder_output,
                     CoverageFunction coverage_function)
      : decoder_(&decoder),
        head_(&decoder.heads_.front()),
        encoder_output_(std::move(encoder_output)),
        coverage_function_(std::move(coverage_function)) {}

  Tensor Prefill() override {
    memory_ = {&encoder_output_,
               (*head_->keys)(encoder_output_.states),
               nn::PackedLayout::MakeUniform(encoder_output_.states.device(),
                                             encoder_output_.layout.sequence_count, 1),
               {}};
    coverage_embeddings_ = decoder_->ProjectCoverageEmbeddings(encoder_output_);
    for (const Tensor& hidden : decoder_->ComputeInitialStates(encoder_output_.latent)) {
      states_.push_back({hidden, at::zeros(hidden.sizes(), encoder_output_.mean.options())});
    }
    return Step(at::full({encoder_output_.layout.sequence_count}, decode::kEosId,
                         encoder_output_.layout.packed_to_padded.options()));
  }

  Tensor Step(const Tensor& token_ids) override {
    memory_.latent = nn::SumRows(encoder_output_.latent, {memory_.layout.packed_to_padded});
    if (coverage_function_) {
      memory_.latent =
          AddCoverageContext(memory_.latent, coverage_function_(memory_.layout.packed_to_padded),
                             memory_.layout, coverage_embeddings_, encoder_output_.layout);
    }
    Tensor input =
        decoder_->latent_gates_(memory_.latent).add_(decoder_->ComputeTokenGates(token_ids));
    for (size_t i = 0; i < states_.size(); ++i) {
      const nn::Lstm& layer = decoder_->layers_[i];
      states_[i] = layer.Step(i == 0 ? input : layer.input_projection()(input), states_[i]);
      input = states_[i].hidden;
    }
    return head_->output(ApplyAttention(*head_, input, memory_)).to(at::kFloat);
  }

  // The encoder states are not moved: each row stores only the index of its sequence.
  void Reorder(const Tensor& rows) override {
    memory_.layout.packed_to_padded = memory_.layout.packed_to_padded.index_select(0, rows);
    for (nn::Lstm::State& state : states_) {
      state = {state.hidden.index_select(0, rows), state.cell.index_select(0, rows)};
    }
  }

 private:
  const LstmDecoder* decoder_;
  const OutputHead* head_;
  EncoderOutput encoder_output_;
  CoverageFunction coverage_function_;
  std::vector<Tensor> coverage_embeddings_;
  AttentionMemory memory_{};
  std::vector<nn::Lstm::State> states_;
};

LstmDecoder::LstmDecoder(nn::Parameters& parameters, const std::string& name,
                         const StudentConfig& config, int64_t vocabulary_size, int64_t status_count)
    : embedding_(parameters, name + ".embedding", vocabulary_size, config.hidden_size),
      initial_state_projection_(parameters, name + ".start", config.hidden_size,
                                config.layer_count * 2 * config.hidden_size),
      latent_gates_(parameters, name + ".latent_gates", config.hidden_size,
                    8 * config.hidden_size) {
  const int64_t state_size = 2 * config.hidden_size;
  for (int64_t status = 0; status < status_count; ++status) {
    coverage_projections_.emplace_back(parameters, std::format("{}.role{}", name, status),
                                       state_size, config.hidden_size);
  }
  for (int64_t layer = 0; layer < config.layer_count; ++layer) {
    layers_.emplace_back(parameters, std::format("{}.lstm{}", name, layer),
                         layer == 0 ? config.hidden_size : state_size, state_size, 1);
  }
  const auto add_head = [&](const std::string& head, bool has_attention) {
    std::optional<nn::Linear> keys;
    if (has_attention) keys.emplace(parameters, head + ".keys", state_size, state_size);
    heads_.push_back(
        {keys,
         nn::Linear(parameters, head + ".combine",
                    has_attention ? 2 * state_size + config.hidden_size : state_size, state_size),
         nn::Linear(parameters, head + ".output", state_size, vocabulary_size)});
  };
  add_head(name + ".translate", true);
  add_head(name + ".autoencode", true);
  if (config.has_language_model) add_head(name + ".marginal", false);
}

std::vector<Tensor> LstmDecoder::ComputeInitialStates(const Tensor& latent) const {
  return initial_state_projection_(latent, kernels::Activation::kTanh)
      .chunk(std::ssize(layers_), 1);
}

std::vector<Tensor> LstmDecoder::ProjectCoverageEmbeddings(
    const EncoderOutput& encoder_output) const {
  std::vector<Tensor> coverage_embeddings;
  coverage_embeddings.reserve(coverage_projections_.size());
  for (const nn::Linear& projection : coverage_projections_)
    coverage_embeddings.push_back(projection(encoder_output.states, kernels::Activation::kTanh));
  return coverage_embeddings;
}

Tensor LstmDecoder::AddCoverageContext(Tensor latent, const Tensor& weights,
                                       const nn::PackedLayout& layout,
                                       const std::vector<Tensor>& coverage_embeddings,
                                       const nn::PackedLayout& memory_layout) {
  for (int64_t status = 0; status < std::ssize(coverage_embeddings); ++status) {
    latent = latent.add(nn::ApplyAttentionWeights(weights[status], layout,
                                                  coverage_embeddings[status], memory_layout));
  }
  return latent;
}

Tensor LstmDecoder::ComputeTokenGates(const Tensor& input_ids) const {
  if (embedding_.trainable()) return layers_.front().input_projection()(embedding_({input_ids}));
  return nn::SumRows(embedding_.GetFusedTable(layers_.front().input_projection(), 1), {input_ids});
}

Tensor LstmDecoder::ApplyAttention(const OutputHead& head, const Tensor& states,
                                   const AttentionMemory& memory) {
  if (memory.encoder_output == nullptr) return head.combine(states, kernels::Activation::kTanh);
  const nn::PackedLayout& memory_layout = memory.encoder_output->layout;
  const Tensor weights =
      nn::ComputeAttentionScores(states, memory.layout, memory.keys, memory_layout).softmax(1);
  const Tensor context = nn::ApplyAttentionWeights(weights, memory.layout,
                                                   memory.encoder_output->states, memory_layout);
  return head.combine(at::cat({states, context, memory.latent}, 1), kernels::Activation::kTanh);
}

std::vector<LstmDecoder::DecoderOutput> LstmDecoder::RunTeacherForcing(
    const TeacherForcingBatch& batch, const std::vector<TaskInput>& tasks) const {
  const nn::PackedSequences& sequences = batch.sequences;
  const nn::PackedLayout& layout = sequences.layout;
  const int64_t task_count = std::ssize(tasks);
  const int64_t rows = sequences.row_count();
  uint32_t dropout_layer_id = 0;
  const auto apply_dropout = [&](const Tensor& input) {
    return nn::ApplyDropout(input, sequences.seeds, dropout_layer_id++, kStudentDropout);
  };
  const Tensor token_gates =
      embedding_.trainable()
          ? layers_.front().input_projection()(apply_dropout(embedding_({batch.input_ids})))
          : ComputeTokenGates(batch.input_ids);

  // Without coverage features, the latent's contribution to the gates is constant within a
  // sequence.
  const Tensor& first_latent = tasks.front().encoder_output->latent;
  std::vector<Tensor> latents;
  std::vector<Tensor> token_latents;
  std::vector<Tensor> gates;
  for (const auto& [task, encoder_output] : tasks) {
    latents.push_back(encoder_output != nullptr
                          ? encoder_output->latent
                          : at::zeros(first_latent.sizes(), first_latent.options()));
    token_latents.push_back(nn::BroadcastToTokens(latents.back(), layout));
    if (task == DecoderTask::kTranslate && !coverage_projections_.empty()) {
      token_latents.back() =
          AddCoverageContext(token_latents.back(), batch.coverage_weights, layout,
                             ProjectCoverageEmbeddings(*encoder_output), encoder_output->layout);
      gates.push_back(latent_gates_(token_latents.back()).add(token_gates));
    } else {
      gates.push_back(
          nn::BroadcastToTokens(latent_gates_(latents.back()), layout).add(token_gates));
    }
  }
  const std::vector<Tensor> initial_states = ComputeInitialStates(
      nn::GatherRows(at::cat(latents, 1), sequences.sorted_indices, sequences.unsorted_indices)
          .view({layout.sequence_count * task_count, -1}));

  Tensor states = at::cat(gates, 1);
  for (size_t i = 0; i < layers_.size(); ++i) {
    states = states.view({rows * task_count, -1});
    states = apply_dropout(layers_[i](i == 0 ? states : layers_[i].input_projection()(states),
                                      sequences, initial_states[i])
                               .view({rows, -1}));
  }

  const std::vector<Tensor> task_states = states.chunk(task_count, 1);
  std::vector<DecoderOutput> outputs;
  for (int64_t i = 0; i < task_count; ++i) {
    const auto& [task, encoder_output] = tasks[i];
    const OutputHead& head = heads_.at(static_cast<size_t>(task));
    const AttentionMemory memory{
        encoder_output, encoder_output != nullptr ? (*head.keys)(encoder_output->states) : Tensor(),
        layout, token_latents[i]};
    const Tensor combined =
        apply_dropout(ApplyAttention(head, task_states[i].contiguous(), memory));
    outputs.push_back(
        {combined,
         nn::SumBySequence(nn::ComputeCrossEntropy(head.output(combined), batch.targets), layout)});
  }
  return outputs;
}

std::unique_ptr<decode::Decoder> LstmDecoder::MakeDecoder(
    const EncoderOutput& encoder_output, CoverageFunction coverage_function) const {
  return std::make_unique<IncrementalDecoder>(*this, encoder_output, std::move(coverage_function));
}

}  // namespace wsdist::models
