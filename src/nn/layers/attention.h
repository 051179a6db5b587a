#pragma once

#include "nn/layers/packed_sequences.h"

// Attention over packed sequences. Each query attends to the memory sequence with the same index.
namespace wsdist::nn {

// Returns float32 dot products, [queries, memory_layout.max_length], with kMaskedLogit at padding.
Tensor ComputeAttentionScores(const Tensor& queries, const PackedLayout& query_layout,
                              const Tensor& keys, const PackedLayout& memory_layout);

// Returns weighted sums of the rows of `memory`, [queries, width]. `weights` is float32, with the
// shape that ComputeAttentionScores returns.
Tensor ApplyAttentionWeights(const Tensor& weights, const PackedLayout& query_layout,
                             const Tensor& memory, const PackedLayout& memory_layout);

// Returns a float32 [sequence_count, max_length] mask: 0 at tokens and kMaskedLogit at padding.
Tensor BuildPaddingMask(const PackedLayout& layout);

// Averages each sequence: [rows, width] to [sequence_count, width].
Tensor MeanPool(const Tensor& packed, const PackedLayout& layout);
// Repeats each sequence's vector at all its tokens: [sequence_count, width] to [rows, width].
Tensor BroadcastToTokens(const Tensor& vectors, const PackedLayout& layout);

}  // namespace wsdist::nn
