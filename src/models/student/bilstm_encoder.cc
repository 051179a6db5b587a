#include "models/student/bilstm_encoder.h"

#include <format>

#include "nn/layers/attention.h"

namespace wsdist::models {

BiLstmEncoder::BiLstmEncoder(nn::Parameters& parameters, const std::string& name,
                             const StudentConfig& config, int64_t feature_count,
                             const nn::Linear& to_latent)
    : embedding_(parameters, name + ".embedding", feature_count, config.hidden_size),
      to_latent_(to_latent) {
  for (int64_t layer = 0; layer < config.layer_count; ++layer) {
    layers_.emplace_back(parameters, std::format("{}.lstm{}", name, layer),
                         (layer == 0 ? 1 : 2) * config.hidden_size, config.hidden_size, 2);
  }
}

EncoderOutput BiLstmEncoder::operator()(const EncoderInput& input) const {
  const nn::PackedSequences& sequences = input.sequences;
  uint32_t dropout_layer_id = 0;
  const auto apply_dropout = [&](const Tensor& values) {
    return nn::ApplyDropout(values, sequences.seeds, dropout_layer_id++, kStudentDropout);
  };
  const nn::Lstm& first = layers_.front();
  Tensor states = embedding_.trainable()
                      ? first.input_projection()(apply_dropout(embedding_(input.features)))
                      : nn::SumRows(embedding_.GetFusedTable(first.input_projection(),
                                                             1.0 / input.features.size()),
                                    input.features);
  for (const nn::Lstm& layer : layers_) {
    states = apply_dropout(
        layer(&layer == &first ? states : layer.input_projection()(states), sequences));
  }
  const std::vector<Tensor> moments =
      to_latent_(nn::MeanPool(states, sequences.layout)).to(at::kFloat).chunk(2, 1);
  // The variance starts low enough that noise does not mask the mean, and cannot overflow.
  constexpr double kVarianceRange = 4;
  const Tensor log_variance = moments[1].tanh().sub(1).mul(kVarianceRange);
  Tensor latent = moments[0];
  if (input.seeds.defined()) {
    latent = latent.addcmul(log_variance.mul(0.5).exp(),
                            nn::SampleGaussianNoise(input.seeds, dropout_layer_id, latent.size(1)));
  }
  return {sequences.layout, states, moments[0], log_variance,
          latent.to(states.scalar_type()).contiguous()};
}

Tensor ComputeSymmetricKlDivergence(const EncoderOutput& first, const EncoderOutput& second) {
  const Tensor precisions = first.log_variance.neg().exp().add(second.log_variance.neg().exp());
  const Tensor variance_terms = first.log_variance.sub(second.log_variance).cosh().sub(1);
  return variance_terms.addcmul(first.mean.sub(second.mean).square(), precisions, 0.5).sum(1);
}

}  // namespace wsdist::models
