#include "nn/device_fixture.h"
#include "nn/layers/attention.h"
#include "nn/layers/lstm.h"

namespace wsdist::nn {
namespace {

constexpr int64_t kWidth = 21;

// The reference implementations process one unpacked sequence at a time.
class PackedSequencesTest : public DeviceTest {
 protected:
  const std::vector<int64_t> lengths{3, 9, 1, 9, 5, 37, 2};
  const int64_t sequence_count = std::ssize(lengths);
  const PackedSequences sequences{device_context, lengths};

  Tensor GetSequenceRows(int64_t sequence, int64_t copy_count = 1, int64_t copy_index = 0) const {
    return GetPackedRows(sequences, sequence, lengths[sequence]).mul(copy_count).add(copy_index);
  }
  static Tensor GetPackedRows(const PackedSequences& packing, int64_t sequence, int64_t length) {
    std::vector<int64_t> rows(length);
    for (int64_t i = 0; i < length; ++i) rows[i] = packing.GetRowIndex(sequence, i);
    return at::tensor(rows);
  }
  // Returns the row index of every token, in sequence-major order.
  Tensor GetAllRows(int64_t copy_count = 1) const {
    std::vector<Tensor> rows(sequence_count * copy_count);
    for (int64_t i = 0; i < sequence_count * copy_count; ++i)
      rows[i] = GetSequenceRows(i / copy_count, copy_count, i % copy_count);
    return at::cat(rows).to(device_context.device);
  }

  // [length, inputs] to [length, width].
  Tensor RunReferenceLstm(const Tensor& input, int64_t direction, Tensor hidden) {
    const auto get_direction_slice = [&](const std::string& name) {
      return weights.at(name).narrow(-1, direction * 4 * kWidth, 4 * kWidth);
    };
    Tensor cell = at::zeros({1, kWidth});
    std::vector<Tensor> outputs(input.size(0));
    for (int64_t step = 0; step < input.size(0); ++step) {
      const int64_t t = direction == 0 ? step : input.size(0) - 1 - step;
      std::tie(hidden, cell) = at::lstm_cell(input.slice(0, t, t + 1), {hidden, cell},
                                             get_direction_slice("lstm.input.weight").t(),
                                             weights.at("lstm.recurrent")[direction].t(),
                                             get_direction_slice("lstm.input.bias"), Tensor());
      outputs[t] = hidden;
    }
    return at::cat(outputs);
  }
};
WSDIST_ON_EACH_DEVICE(PackedSequencesTest);

TEST_P(PackedSequencesTest, BidirectionalLstmMatchesReference) {
  const Lstm lstm(parameters, "lstm", 13, kWidth, 2);
  AllocateRandomParameters();
  const TensorPair x = MakeInputPair(MakeRandomTensor({sequences.row_count(), 13}));
  const Tensor zero = at::zeros({1, kWidth});
  std::vector<Tensor> expected(sequence_count);
  for (int64_t i = 0; i < sequence_count; ++i) {
    const Tensor input = x.reference.index_select(0, GetSequenceRows(i));
    expected[i] = at::cat({RunReferenceLstm(input, 0, zero), RunReferenceLstm(input, 1, zero)}, 1);
  }
  ExpectSameOutputAndGradients(
      lstm(lstm.input_projection()(x.actual), sequences).index_select(0, GetAllRows()),
      at::cat(expected), {x});
}

TEST_P(PackedSequencesTest, LstmOverInterleavedCopiesWithAnInitialState) {
  constexpr int64_t kCopyCount = 3;
  const Lstm lstm(parameters, "lstm", 13, kWidth, 1);
  AllocateRandomParameters();
  const TensorPair x = MakeInputPair(MakeRandomTensor({sequences.row_count() * kCopyCount, 13}));
  const TensorPair initial = MakeInputPair(MakeRandomTensor({sequence_count * kCopyCount, kWidth}));
  std::vector<Tensor> expected(sequence_count * kCopyCount);
  for (int64_t i = 0; i < sequence_count * kCopyCount; ++i) {
    const Tensor rows = GetSequenceRows(i / kCopyCount, kCopyCount, i % kCopyCount);
    expected[i] = RunReferenceLstm(x.reference.index_select(0, rows), 0,
                                   initial.reference.index_select(0, rows.slice(0, 0, 1)));
  }
  ExpectSameOutputAndGradients(lstm(lstm.input_projection()(x.actual), sequences, initial.actual)
                                   .index_select(0, GetAllRows(kCopyCount)),
                               at::cat(expected), {x, initial});
}

TEST_P(PackedSequencesTest, IncrementalLstmMatchesReference) {
  const Lstm lstm(parameters, "lstm", 13, kWidth, 1);
  AllocateRandomParameters();
  const at::NoGradGuard no_grad;
  const Tensor x = MakeRandomTensor({6, 5, 13});
  const Tensor initial = MakeRandomTensor({5, kWidth});
  Lstm::State state{initial.to(device_context.activation_options()),
                    at::zeros({5, kWidth}, device_context.float_options())};
  for (const Tensor& step : x.to(device_context.activation_options()).unbind(0))
    state = lstm.Step(lstm.input_projection()(step), state);
  for (int64_t row = 0; row < 5; ++row) {
    EXPECT_TRUE(IsClose(state.hidden[row],
                        RunReferenceLstm(x.select(1, row), 0, initial[row].unsqueeze(0))[-1]));
  }
}

TEST_P(PackedSequencesTest, AttentionStaysWithinEachSequence) {
  const std::vector<int64_t> memory_lengths{4, 1, 40, 2, 7, 7, 3};
  const PackedSequences memory(device_context, memory_lengths);
  const TensorPair queries = MakeInputPair(MakeRandomTensor({sequences.row_count(), 45}, 0.5));
  const TensorPair keys = MakeInputPair(MakeRandomTensor({memory.row_count(), 45}, 0.5));
  const TensorPair values = MakeInputPair(MakeRandomTensor({memory.row_count(), 300}));
  std::vector<Tensor> expected(sequence_count);
  for (int64_t i = 0; i < sequence_count; ++i) {
    const Tensor memory_rows = GetPackedRows(memory, i, memory_lengths[i]);
    expected[i] = queries.reference.index_select(0, GetSequenceRows(i))
                      .mm(keys.reference.index_select(0, memory_rows).t())
                      .softmax(1)
                      .mm(values.reference.index_select(0, memory_rows));
  }
  const Tensor scores =
      ComputeAttentionScores(queries.actual, sequences.layout, keys.actual, memory.layout);
  const Tensor attended =
      ApplyAttentionWeights(scores.softmax(1), sequences.layout, values.actual, memory.layout);
  ExpectSameOutputAndGradients(attended.index_select(0, GetAllRows()), at::cat(expected),
                               {queries, keys, values});
}

TEST_P(PackedSequencesTest, MeanPoolAveragesEachSequence) {
  const TensorPair x = MakeInputPair(MakeRandomTensor({sequences.row_count(), kWidth}));
  std::vector<Tensor> expected(sequence_count);
  for (int64_t i = 0; i < sequence_count; ++i)
    expected[i] = x.reference.index_select(0, GetSequenceRows(i)).mean(0);
  ExpectSameOutputAndGradients(MeanPool(x.actual, sequences.layout), at::stack(expected), {x});
}

TEST_P(PackedSequencesTest, BroadcastToTokensRepeatsSequenceVectors) {
  const TensorPair x = MakeInputPair(MakeRandomTensor({sequence_count, kWidth}));
  ExpectSameOutputAndGradients(
      BroadcastToTokens(x.actual, sequences.layout).index_select(0, GetAllRows()),
      x.reference.repeat_interleave(at::tensor(lengths), 0), {x});
}

TEST_P(PackedSequencesTest, PadPackedPadsWithZeros) {
  const TensorPair x = MakeInputPair(MakeRandomTensor({sequences.row_count(), kWidth}));
  std::vector<Tensor> expected(sequence_count);
  for (int64_t i = 0; i < sequence_count; ++i)
    expected[i] = x.reference.index_select(0, GetSequenceRows(i));
  const Tensor actual = PadPacked(x.actual, sequences.layout);
  EXPECT_TRUE(IsClose(PackPadded(actual, sequences.layout).index_select(0, GetAllRows()),
                      at::cat(expected)));
  const Tensor padded = at::pad_sequence(expected, /*batch_first=*/true);
  EXPECT_TRUE(
      IsClose(SumBySequence(x.actual.select(1, 0), sequences.layout), padded.sum(1).t()[0]));
  ExpectSameOutputAndGradients(actual, padded, {x});
}

}  // namespace
}  // namespace wsdist::nn
