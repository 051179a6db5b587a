#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "decode/decoder.h"
#include "models/student/bilstm_encoder.h"

namespace wsdist::models {

// All tasks share the decoder's LSTM. Each has its own attention and output layers.
enum class DecoderTask { kTranslate, kAutoencode, kMarginal };

// A decoder of texts or MRs: an LSTM initialized from the latent, with attention over the encoder
// states. When it translates an MR, each step adds the coverage embeddings of the current and
// candidate nodes to the latent.
class LstmDecoder {
 public:
  LstmDecoder(nn::Parameters& parameters, const std::string& name, const StudentConfig& config,
              int64_t vocabulary_size, int64_t status_count);

  struct TaskInput {
    DecoderTask task;
    const EncoderOutput* encoder_output;  // Null for kMarginal.
  };
  struct DecoderOutput {
    Tensor states;  // [rows, 2 * hidden_size]: the input of the output layer.
    Tensor losses;  // [sequences]: negative log-likelihoods.
  };
  // Returns one output per task, from one batched LSTM pass. The first task must have an encoder
  // output.
  std::vector<DecoderOutput> RunTeacherForcing(const TeacherForcingBatch& batch,
                                               const std::vector<TaskInput>& tasks) const;

  // MakeDecoder returns a decoder for kTranslate, which this object must outlive. Before each step,
  // `coverage_function` receives each row's sequence index in `encoder_output`, and returns the
  // coverage weights.
  using CoverageFunction = std::function<Tensor(const Tensor&)>;
  std::unique_ptr<decode::Decoder> MakeDecoder(const EncoderOutput& encoder_output,
                                               CoverageFunction coverage_function = {}) const;

 private:
  class IncrementalDecoder;
  struct OutputHead {
    std::optional<nn::Linear> keys;
    nn::Linear combine;
    nn::Linear output;
  };
  // What the rows of `states` attend to. `latent` has one row for each of them.
  struct AttentionMemory {
    const EncoderOutput* encoder_output;
    Tensor keys;
    nn::PackedLayout layout;
    Tensor latent;
  };
  static Tensor ApplyAttention(const OutputHead& head, const Tensor& states,
                               const AttentionMemory& memory);
  // The initial hidden state of each layer.
  std::vector<Tensor> ComputeInitialStates(const Tensor& latent) const;
  // Returns, for each NodeStatus, the coverage embedding of each encoder state.
  std::vector<Tensor> ProjectCoverageEmbeddings(const EncoderOutput& encoder_output) const;
  static Tensor AddCoverageContext(Tensor latent, const Tensor& weights,
                                   const nn::PackedLayout& layout,
                                   const std::vector<Tensor>& coverage_embeddings,
                                   const nn::PackedLayout& memory_layout);
  // In inference, each token's contribution to the first layer's gates is precomputed.
  Tensor ComputeTokenGates(const Tensor& input_ids) const;

  nn::Embedding embedding_;
  nn::Linear initial_state_projection_;
  nn::Linear latent_gates_;
  std::vector<nn::Linear> coverage_projections_;
  std::vector<nn::Lstm> layers_;
  std::vector<OutputHead> heads_;  // Indexed by DecoderTask.
};

}  // namespace wsdist::models
