#include "pos/projection/projected_observations.h"

#include <span>
#include <tuple>

namespace wsdist::pos {
namespace {

constexpr float kNoiseWeight = 0.02F;  // Relative to 1 for the observation that equals the tag.
constexpr float kPriorWeight = 300;    // In observations of each tag.
constexpr auto kTagShiftWeights = std::to_array<std::tuple<int, Tag, float>>({
    {kNounModifier, kNoun, 0.15F},
    {kNounModifier, kAdj, 0.2F},
    {kPossessive, kDet, 0.4F},
    {kPossessive, kPron, 0.15F},
    {kPossessive, kAdj, 0.04F},
    {kFusedArticle, kAdp, 0.3F},
    {kFusedArticle, kDet, 0.1F},
    {kFusedSubject, kVerb, 0.1F},
    {kFusedSubject, kPron, 0.1F},
    {kParticiple, kAdj, 0.1F},
    {kParticiple, kVerb, 0.05F},
    {kDet, kPron, 0.1F},
    {kPrt, kAdp, 0.1F},
    {kPrt, kAdv, 0.1F},
    {kPrt, kConj, 0.05F},
});

EmissionMatrix NormalizePerTag(EmissionMatrix emissions) {
  TagScores totals{};
  for (const TagScores& row : emissions) totals += row;
  for (TagScores& row : emissions) {
    for (int tag = 0; tag < kTagCount; ++tag) row[tag] /= totals[tag];
  }
  return emissions;
}

// One sentence pair. Positions are one-based, and the boundaries count as aligned punctuation.
class AlignedSentencePair {
 public:
  AlignedSentencePair(std::span<const TagSet> tags, size_t target_size,
                      std::span<const AlignmentLink> links)
      : tags_(tags), source_linked_(tags.size() + 2), target_linked_(target_size + 2) {
    for (auto* linked : {&source_linked_, &target_linked_}) linked->front() = linked->back() = true;
    for (const AlignmentLink link : links) {
      source_linked_[link.source + 1] = target_linked_[link.target + 1] = true;
    }
  }

  uint8_t GetObservation(AlignmentLink link) const {
    const size_t position = link.source + 1;
    if (CountTags(tags_[link.source]) != 1) return kNoObservation;
    const Tag tag = GetSourceTag(position);
    const Tag previous_tag = GetSourceTag(position - 1);
    const Tag next_tag = GetSourceTag(position + 1);
    const bool is_modifier = next_tag == kNoun || next_tag == kAdj;
    // The source neighbor is unaligned, and the target has no unaligned word on that side.
    const auto is_fused = [&](int direction) {
      return !source_linked_[position + direction] && target_linked_[link.target + 1 + direction];
    };
    if (tag == kNoun && next_tag == kNoun && source_linked_[position + 1]) return kNounModifier;
    if (tag == kPron && is_modifier) return kPossessive;
    if (tag == kDet && (previous_tag == kAdp || previous_tag == kPrt) && is_fused(-1))
      return kFusedArticle;
    if (tag == kPron && next_tag == kVerb && is_fused(1)) return kFusedSubject;
    if (tag == kVerb && is_modifier && (previous_tag == kDet || previous_tag == kAdj))
      return kParticiple;
    return tag;
  }

 private:
  Tag GetSourceTag(size_t position) const {
    return position > 0 && position <= tags_.size() && CountTags(tags_[position - 1]) == 1
               ? GetFirstTag(tags_[position - 1])
               : kPunct;
  }

  std::span<const TagSet> tags_;
  std::vector<bool> source_linked_;
  std::vector<bool> target_linked_;
};

}  // namespace

std::vector<uint8_t> ExtractObservations(const Corpus& source, const Alignments& alignments,
                                         const Corpus& target) {
  std::vector<uint8_t> observations(target.words.size(), kNoObservation);
  for (size_t index = 0; index < target.size(); ++index) {
    const AlignedSentencePair pair(source.SliceSentence(index, source.labels), target[index].size(),
                                   alignments[index]);
    for (const AlignmentLink link : alignments[index])
      target.SliceSentence(index, observations)[link.target] = pair.GetObservation(link);
  }
  return observations;
}

EmissionMatrix EstimateEmissions(EmissionMatrix counts) {
  EmissionMatrix prior;
  for (TagScores& row : prior) row.fill(kNoiseWeight);
  for (int tag = 0; tag < kTagCount; ++tag) prior[tag][tag] = 1;
  for (const auto& [observation, tag, weight] : kTagShiftWeights) prior[observation][tag] = weight;
  prior = NormalizePerTag(prior);
  for (int observation = 0; observation < kObservationCount; ++observation)
    counts[observation].AddScaled(prior[observation], kPriorWeight);
  return NormalizePerTag(counts);
}

}  // namespace wsdist::pos
