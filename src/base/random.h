#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace wsdist::base {

// A random stream identified by a seed and labels, as in Random(seed, "order", epoch). Nothing
// random depends on history, so resuming needs only the seed and the step. The algorithms are fixed
// here because those of <random>'s distributions differ between standard libraries.
class Random {
 public:
  template <typename... Parts>
  explicit Random(uint64_t seed, const Parts&... parts) : state_(MixBits(seed)) {
    (MixSeed(parts), ...);
  }

  uint64_t Next() { return MixBits(state_ += kGoldenGamma); }
  // In [0, bound).
  size_t UniformInt(size_t bound) { return Next() % bound; }
  // In [0, 1).
  float Uniform() { return static_cast<float>(Next() >> 40U) * 0x1p-24F; }
  bool Bernoulli(double probability) { return Uniform() < probability; }

  template <typename T>
  const T& SampleElement(const std::vector<T>& items) {
    return items[UniformInt(items.size())];
  }

  template <typename T>
  void Shuffle(std::vector<T>& items) {
    for (size_t remaining = items.size(); remaining > 1; --remaining) {
      std::swap(items[remaining - 1], items[UniformInt(remaining)]);
    }
  }

 private:
  static constexpr uint64_t kGoldenGamma = 0x9E3779B97F4A7C15;

  // SplitMix64's finalizer.
  static uint64_t MixBits(uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31U);
  }
  void MixSeed(uint64_t part) { state_ = MixBits(Next() ^ part); }
  void MixSeed(std::string_view part) {
    for (const char byte : part) MixSeed(static_cast<uint64_t>(static_cast<unsigned char>(byte)));
    MixSeed(part.size());
  }

  uint64_t state_;
};

}  // namespace wsdist::base
