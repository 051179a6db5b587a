#pragma once

#include <string>
#include <vector>

#include "models/student/dual_model_batch.h"
#include "nn/layers/lstm.h"

namespace wsdist::models {

// Embeddings, the latent and each encoder direction have `hidden_size` units, and the decoder has
// twice as many.
struct StudentConfig {
  int64_t hidden_size = 0;
  int64_t layer_count = 0;
  bool has_language_model = false;  // Whether it also models p(text), as the teacher does.
};

inline constexpr float kStudentDropout = 0.2F;
inline constexpr int64_t kStudentTopK = 8;  // The k of top-k sampling.

// The encoding of a batch of MRs or texts.
struct EncoderOutput {
  nn::PackedLayout layout;
  Tensor states;  // [rows, 2 * hidden_size]
  // Parameters of the latent distribution, [sequences, hidden_size] in float32.
  Tensor mean;
  Tensor log_variance;
  Tensor latent;  // A sample in training, otherwise the mean. In the activation dtype.
};

// A BiLSTM. `to_latent`, which both encoders share, projects its mean-pooled states to the latent.
class BiLstmEncoder {
 public:
  BiLstmEncoder(nn::Parameters& parameters, const std::string& name, const StudentConfig& config,
                int64_t feature_count, const nn::Linear& to_latent);
  EncoderOutput operator()(const EncoderInput& input) const;

 private:
  nn::Embedding embedding_;
  std::vector<nn::Lstm> layers_;
  nn::Linear to_latent_;
};

// Returns [sequences]: KL(first || second) + KL(second || first) of the latent distributions.
Tensor ComputeSymmetricKlDivergence(const EncoderOutput& first, const EncoderOutput& second);

}  // namespace wsdist::models
