#include "nn/layers/attention.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/ones.h>

#include "nn/runtime/custom_autograd.h"
#include "nn/runtime/kernel_calls.h"

namespace wsdist::nn {
namespace {

kernels::RaggedLayout MakeRaggedLayout(const PackedLayout& layout) {
  return {GetDataPointer<int64_t>(layout.padded_to_packed),
          GetDataPointer<int64_t>(layout.packed_to_padded), layout.max_length};
}

Tensor ComputeDotProducts(const Tensor& queries, const PackedLayout& query_layout,
                          const Tensor& memory, const PackedLayout& memory_layout,
                          float padding_value) {
  Tensor scores =
      at::empty({queries.size(0), memory_layout.max_length}, queries.options().dtype(at::kFloat));
  LaunchRowKernel(queries, [&]<typename T>() {
    return kernels::RaggedDotProducts<T>{
        MakeRaggedLayout(query_layout), MakeRaggedLayout(memory_layout), queries.size(1),
        GetDataPointer<T>(queries),     GetDataPointer<T>(memory),       padding_value,
        GetDataPointer<float>(scores)};
  });
  return scores;
}

enum class OutputSide { kQueries, kMemory };

Tensor ComputeWeightedSums(OutputSide side, const Tensor& weights,
                           const PackedLayout& output_layout, const Tensor& source,
                           const PackedLayout& source_layout) {
  Tensor output =
      at::empty({output_layout.packed_to_padded.size(0), source.size(1)}, source.options());
  LaunchRowKernel(output, [&]<typename T>() {
    return kernels::RaggedWeightedSum<T>{
        MakeRaggedLayout(output_layout), MakeRaggedLayout(source_layout),
        side == OutputSide::kMemory,     source.size(1),
        GetDataPointer<float>(weights),  GetDataPointer<T>(source),
        GetDataPointer<T>(output)};
  });
  return output;
}

}  // namespace

Tensor ComputeAttentionScores(const Tensor& queries, const PackedLayout& query_layout,
                              const Tensor& keys, const PackedLayout& memory_layout) {
  return AttachBackward(
      ComputeDotProducts(queries, query_layout, keys, memory_layout, kernels::kMaskedLogit),
      {queries, keys}, [=](const Tensor& gradient) {
        return std::vector{
            ComputeWeightedSums(OutputSide::kQueries, gradient, query_layout, keys, memory_layout),
            ComputeWeightedSums(OutputSide::kMemory, gradient, memory_layout, queries,
                                query_layout)};
      });
}

Tensor ApplyAttentionWeights(const Tensor& weights, const PackedLayout& query_layout,
                             const Tensor& memory, const PackedLayout& memory_layout) {
  return AttachBackward(
      ComputeWeightedSums(OutputSide::kQueries, weights, query_layout, memory, memory_layout),
      {weights, memory}, [=](const Tensor& gradient) {
        return std::vector{weights.requires_grad() ? ComputeDotProducts(gradient, query_layout,
                                                                        memory, memory_layout, 0)
                                                   : Tensor(),
                           ComputeWeightedSums(OutputSide::kMemory, weights, memory_layout,
                                               gradient, query_layout)};
      });
}

Tensor BuildPaddingMask(const PackedLayout& layout) {
  return layout.padded_to_packed.lt(0)
      .view({layout.sequence_count, -1})
      .to(at::kFloat)
      .mul(kernels::kMaskedLogit);
}

Tensor MeanPool(const Tensor& packed, const PackedLayout& layout) {
  return ApplyAttentionWeights(BuildPaddingMask(layout).softmax(1),
                               PackedLayout::MakeUniform(packed.device(), layout.sequence_count, 1),
                               packed, layout);
}

Tensor BroadcastToTokens(const Tensor& vectors, const PackedLayout& layout) {
  const Tensor ones =
      at::ones({layout.packed_to_padded.size(0), 1}, vectors.options().dtype(at::kFloat));
  return ApplyAttentionWeights(
      ones, layout, vectors, PackedLayout::MakeUniform(vectors.device(), layout.sequence_count, 1));
}

}  // namespace wsdist::nn
