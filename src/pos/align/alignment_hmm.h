#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace wsdist::pos {

inline constexpr int kMaxAlignedLength = 150;  // Words in a sentence.
inline constexpr int kSimdLanes = 16;

// Weights of the distance from one link to the next, with distance 0 in the middle.
inline constexpr int kZeroJumpIndex = kMaxAlignedLength + 2 * kSimdLanes;
using JumpWeights = std::array<float, 2 * kZeroJumpIndex + 1>;

// One direction of a sentence pair: each word of one side is said by a word of the other side, its
// state, or by none. Column 0 is the state before the first word, and says nothing.
class Lattice {
 public:
  void Reset(int words, int states);
  // The chance that `state` says `word`, both from 0. After inference, the chance of that link.
  float& at(int word, int state) { return cells_[word * stride_ + state + 1]; }
  // The chance that no state says it.
  float& null_probability(int word) { return null_probabilities_[word]; }

  // IBM Model 1, with a preference for the diagonal.
  void RunIbmModel1();
  // The HMM of Vogel, Ney and Tillmann (1996). Adds to `seen` the expected jumps, unless it is
  // null.
  void RunForwardBackward(const JumpWeights& jumps, JumpWeights* seen);

 private:
  void RunForwardPass(const JumpWeights& jumps);
  void RunBackwardPass(const JumpWeights& jumps, JumpWeights* seen);

  int word_count_ = 0;
  int state_count_ = 0;
  int stride_ = 0;            // Columns, padded to whole vectors.
  std::vector<float> cells_;  // [words, stride]
  std::vector<float> null_probabilities_;
  std::vector<float> forward_link_probabilities_;  // [words, stride]: the forward chance of a link.
  std::vector<float> forward_state_probabilities_;  // [words + 1, stride]: that of the last link so
                                                    // far being there.
  std::vector<float> scales_;                       // [words]
  std::vector<float>
      transition_normalizers_;  // [stride]: one over the sum of the jumps from each state.
};

}  // namespace wsdist::pos
