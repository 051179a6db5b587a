#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <numeric>
#include <vector>

#include "pos/tagger/tags.h"

namespace wsdist::pos {

// A score for each tag, in one cache line.
struct alignas(64) TagScores : std::array<float, kTagCount> {
  TagScores& operator+=(const TagScores& other) {
    AddScaled(other, 1);
    return *this;
  }
  void AddScaled(const TagScores& other, float scale) {
#pragma GCC ivdep
#pragma GCC unroll 12
    for (int tag = 0; tag < kTagCount; ++tag) (*this)[tag] += scale * other[tag];
  }
  TagScores MultiplyByScalar(float scale) const {
    TagScores result{};
    result.AddScaled(*this, scale);
    return result;
  }
  TagScores MultiplyElementwise(TagScores other) const {
    for (int tag = 0; tag < kTagCount; ++tag) other[tag] *= (*this)[tag];
    return other;
  }
  // Returns a copy with zero for the tags outside `tags`.
  TagScores MaskTags(TagSet tags) const {
    TagScores result{};
    for (int tag = 0; tag < kTagCount; ++tag)
      result[tag] = ContainsTag(tags, tag) ? (*this)[tag] : 0;
    return result;
  }
  float Sum() const { return std::accumulate(begin(), end(), 0.0F); }
  // Returns the first highest-scoring tag in `tags`, which must not be empty.
  Tag Argmax(TagSet tags = kAnyTag) const {
    int best = GetFirstTag(tags);
    float max_score = (*this)[best];
    for (TagSet remaining = tags; remaining != 0; remaining &= remaining - 1) {
      const float score = (*this)[GetFirstTag(remaining)];
      best = score > max_score ? GetFirstTag(remaining) : best;
      max_score = score > max_score ? score : max_score;
    }
    return static_cast<Tag>(best);
  }
};

// Each feature is a 64-bit hash with its own row. Row 0 stays zero, and stands for every unknown
// feature.
struct Weights {
  int32_t Find(uint64_t feature) const {
    const auto entry = index.find(feature);
    return entry == index.end() ? 0 : entry->second;
  }
  int32_t Add(uint64_t feature) {
    const auto [entry, is_new] = index.try_emplace(feature, static_cast<int32_t>(rows.size()));
    if (is_new) {
      rows.emplace_back();
      features.push_back(feature);
    }
    return entry->second;
  }
  const TagScores& operator[](uint64_t feature) const { return rows[Find(feature)]; }

  std::vector<TagScores> rows{TagScores{}};
  std::vector<uint64_t> features{0};  // [rows]
  boost::unordered_flat_map<uint64_t, int32_t> index;
};

}  // namespace wsdist::pos
