#include "pos/projection/projection.h"

#include <algorithm>

#include "base/error.h"
#include "pos/projection/projected_observations.h"
#include "pos/projection/tag_posteriors.h"
#include "pos/projection/word_types.h"

namespace wsdist::pos {
namespace {

constexpr float kMinPosteriorRatio = 0.4F;     // Of an allowed tag to the most probable one.
constexpr float kMinCandidateFraction = 0.2F;  // Of an unlisted word's occurrences.
constexpr float kMinCandidatePosterior = 1e-5F;
constexpr float kMinLinkFraction = 0.1F;  // Of a word's links, to allow a further tag.
constexpr float kMinLinkCount = 1.5F;     // Likewise, as an absolute count.
constexpr float kLowLinkRate = 0.2F;
constexpr float kMinEmissionRatio = 0.25F;       // Of a token's allowed tag to its best one.
constexpr float kMinInformativeEmission = 0.1F;  // Below it, an observation is noise.
constexpr int kMixtureIterations = 8;

TagSet SelectTagsAtLeast(const TagScores& row, float threshold) {
  TagSet tags = 0;
  for (int tag = 0; tag < kTagCount; ++tag) tags |= row[tag] >= threshold ? MakeTagSet(tag) : 0;
  return tags;
}

// Estimates how many of a type's links each candidate tag explains, by EM on their mixture.
TagScores EstimateLinkCounts(const WordType& type, TagSet candidates,
                             const EmissionMatrix& emissions) {
  TagScores links;
  links.fill(1);
  links = links.MaskTags(candidates);
  for (int iteration = 0; iteration < kMixtureIterations; ++iteration) {
    TagScores next{};
    for (int observation = 0; observation < kObservationCount; ++observation) {
      if (type.observation_counts[observation] == 0) continue;
      const TagScores joint = links.MultiplyElementwise(emissions[observation]);
      next.AddScaled(joint, type.observation_counts[observation] / joint.Sum());
    }
    links = next;
  }
  return links;
}

// Returns the probable main tags, and the further tags needed to explain the observations.
TagSet ComputeTypeConstraint(const WordType& type, const TagScores& posterior,
                             const EmissionMatrix& emissions) {
  if (type.fixed_tags != 0) return type.fixed_tags;
  const Tag main_tag = posterior.Argmax();
  TagSet allowed = SelectTagsAtLeast(posterior, kMinPosteriorRatio * posterior[main_tag]);
  if (type.count > 10 && type.link_count < kLowLinkRate * type.count)
    allowed |= type.dictionary_tags;
  TagSet candidates = allowed | type.dictionary_tags;
  if (main_tag == kAdj) candidates |= MakeTagSet(kAdv);  // Many languages have one form for both.
  for (int tag = 0; tag < kTagCount && type.dictionary_tags == 0; ++tag) {
    if (type.observation_counts[tag] >= kMinCandidateFraction * type.count &&
        posterior[tag] > kMinCandidatePosterior)
      candidates |= MakeTagSet(tag);
  }
  if (candidates == allowed || type.link_count == 0) return allowed;
  return allowed | SelectTagsAtLeast(EstimateLinkCounts(type, candidates, emissions),
                                     std::max(kMinLinkFraction * type.link_count, kMinLinkCount));
}

TagSet ComputeTokenConstraint(TagSet allowed, const TagScores& observation_probabilities) {
  const float best = observation_probabilities[observation_probabilities.Argmax(allowed)];
  return best > kMinInformativeEmission
             ? allowed & SelectTagsAtLeast(observation_probabilities, kMinEmissionRatio * best)
             : allowed;
}

void LabelFromPosteriors(const WordTypes& words, std::span<const uint8_t> observations,
                         const Lexicon& lexicon, Corpus& target) {
  const auto [posteriors, emissions] = EstimateTagPosteriors(target, words, lexicon);
  std::vector<TagSet> allowed(words.types.size());
  for (size_t type = 0; type < allowed.size(); ++type) {
    allowed[type] = ComputeTypeConstraint(words.types[type], posteriors[type], emissions);
  }
  for (size_t token = 0; token < observations.size(); ++token) {
    const TagSet tags = allowed[words.type_index_by_token[token]];
    target.labels[token] = observations[token] == kNoObservation
                               ? tags
                               : ComputeTokenConstraint(tags, emissions[observations[token]]);
  }
}

TagSet ComputePaperTypeConstraint(const WordType& type, const TagScores& projected) {
  if (type.fixed_tags != 0) return type.fixed_tags;
  const TagSet top_one = MakeTagSet(projected.Argmax());
  const TagSet top_two = (top_one | MakeTagSet(projected.Argmax(kAnyTag & ~top_one))) &
                         SelectTagsAtLeast(projected, 1);
  for (const int tags : {top_two & type.dictionary_tags, top_two | type.dictionary_tags}) {
    if (tags != 0) return tags;
  }
  return kAnyTag;
}

void LabelWithPaperConstraints(const WordTypes& words, const Corpus& source,
                               const Alignments& alignments, Corpus& target) {
  std::ranges::fill(target.labels, 0);
  std::vector<TagScores> projected(words.types.size());
  for (size_t pair = 0; pair < target.size(); ++pair) {
    for (const AlignmentLink link : alignments[pair]) {
      const TagSet tags = source.SliceSentence(pair, source.labels)[link.source];
      if (CountTags(tags) != 1) continue;
      target.SliceSentence(pair, target.labels)[link.target] = tags;
      ++projected[target.SliceSentence(pair, words.type_index_by_token)[link.target]]
                 [GetFirstTag(tags)];
    }
  }
  std::vector<TagSet> allowed(words.types.size());
  std::ranges::transform(words.types, projected, allowed.begin(), ComputePaperTypeConstraint);
  for (size_t token = 0; token < target.labels.size(); ++token) {
    const TagSet tags = allowed[words.type_index_by_token[token]];
    if ((target.labels[token] & tags) == 0) target.labels[token] = tags;
  }
}

}  // namespace

void ProjectTags(const Corpus& source, const Alignments& alignments, const Lexicon& lexicon,
                 ConstraintMode constraint_mode, Corpus& target) {
  const std::vector<uint8_t> observations = ExtractObservations(source, alignments, target);
  if (std::ranges::count(observations, kNoObservation) == std::ssize(observations)) {
    throw base::InputError("no target word is linked to a tagged source word");
  }
  const WordTypes words = CollectWordTypes(target, observations, lexicon);
  if (constraint_mode == ConstraintMode::kPaper) {
    LabelWithPaperConstraints(words, source, alignments, target);
  } else {
    LabelFromPosteriors(words, observations, lexicon, target);
  }
  for (size_t pair = 0; pair < target.size(); ++pair) {
    if (alignments[pair].empty())
      std::ranges::fill(target.SliceSentence(pair, target.labels), kAnyTag);
  }
}

}  // namespace wsdist::pos
