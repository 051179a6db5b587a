#include "pos/tagger/model.h"

#include <algorithm>
#include <bit>
#include <format>
#include <limits>

#include "pos/io/tokenizer.h"
#include "pos/tagger/crf.h"
#include "pos/tagger/features.h"
#include "pos/tagger/word_classes.h"
#include "store/artifact.h"

namespace wsdist::pos {
namespace {

constexpr const char* kFileKind = "tagger";
constexpr int64_t kEntryFieldCount = 8;
constexpr int64_t kTagSetFieldCount = 6;  // These fields come first.
using EntryFields = std::array<uint16_t, kEntryFieldCount>;

void AddCorpusToLexicon(const Corpus& corpus, Lexicon& lexicon) {
  const Corpus keys = corpus.NormalizeForms();
  const std::vector<uint16_t> classes = ClusterWords(keys);
  const std::vector<int64_t> counts = keys.CountWords();
  for (int32_t key = 0; key < keys.vocabulary.size(); ++key) {
    LexiconEntry& entry = lexicon.Add(keys.vocabulary[key]);
    entry.count = std::min<int64_t>(counts[key], std::numeric_limits<uint16_t>::max());
    entry.word_class = classes[key];
  }
  std::vector<TagSet> labels(corpus.vocabulary.size());
  for (size_t token = 0; token < corpus.words.size(); ++token) {
    if (corpus.labels[token] != kAnyTag) labels[corpus.words[token]] |= corpus.labels[token];
  }
  for (int32_t word = 0; word < corpus.vocabulary.size(); ++word) {
    const NormalizedWord normalized = NormalizeWord(corpus.vocabulary[word]);
    lexicon.Add(normalized.key).training_tags[normalized.is_capitalized() ? 1 : 0] |= labels[word];
  }
}

}  // namespace

TaggerModel TrainTagger(const Corpus& corpus, Lexicon lexicon, const TrainingOptions& options) {
  AddCorpusToLexicon(corpus, lexicon);
  Weights weights = options.learner == Learner::kCrf
                        ? TrainCrf(corpus, lexicon, options.seed)
                        : TrainHbal(corpus, lexicon, options.update_rule, options.seed);
  return {options.learner, CollectClitics(corpus), std::move(lexicon), std::move(weights)};
}

bool IsTaggerFile(const std::filesystem::path& file) {
  try {
    const store::ArtifactReader reader(file, kFileKind);
    return true;
  } catch (const base::InputError&) {
    return false;
  }
}

void SaveModel(const TaggerModel& model, const std::filesystem::path& file) {
  std::vector<int32_t> entries;
  for (const LexiconEntry& entry : model.lexicon.entries()) {
    const auto fields = std::bit_cast<EntryFields>(entry);
    entries.insert(entries.end(), fields.begin(), fields.end());
  }
  std::vector<int64_t> features;
  std::vector<float> weights;
  for (size_t index = 0; index < model.weights.rows.size(); ++index) {
    const TagScores& row = model.weights.rows[index];
    if (row == TagScores{}) continue;
    features.push_back(static_cast<int64_t>(model.weights.features[index]));
    weights.insert(weights.end(), row.begin(), row.end());
  }
  store::ArtifactWriter writer(file, kFileKind);
  writer.WriteJson("settings", {{"learner", model.learner == Learner::kCrf ? "crf" : "hbal"},
                                {"feature_version", kFeatureVersion},
                                {"tags", kTagNames}});
  writer.WriteStrings("clitics", model.clitics);
  writer.WriteStrings("lexicon/keys", model.lexicon.keys().strings());
  writer.Write<int32_t>("lexicon/entries", entries,
                        std::array<int64_t, 2>{model.lexicon.keys().size(), kEntryFieldCount});
  writer.Write<int64_t>("features", features);
  writer.Write<float>("weights", weights, std::array<int64_t, 2>{std::ssize(features), kTagCount});
  writer.Commit();
}

TaggerModel LoadModel(const std::filesystem::path& file) {
  const store::ArtifactReader reader(file, kFileKind);
  const nlohmann::json settings = reader.ReadJson("settings");
  if (settings.at("feature_version") != kFeatureVersion) {
    throw base::InputError(
        std::format("{} has features of version {}, and this wsdist's are version {}",
                    file.string(), settings.at("feature_version").dump(), kFeatureVersion));
  }
  const base::StringTable keys = reader.ReadStrings("lexicon/keys");
  const auto entries = reader.Read<int32_t>("lexicon/entries");
  const auto features = reader.Read<int64_t>("features");
  const auto weights = reader.Read<float>("weights");
  if (entries.size() != keys.size() * kEntryFieldCount ||
      weights.size() != features.size() * kTagCount) {
    throw store::CorruptArtifactError(file.string() + " is corrupt: its arrays differ in length");
  }
  TaggerModel model;
  model.learner = settings.at("learner") == "crf" ? Learner::kCrf : Learner::kHbal;
  model.clitics = reader.ReadStrings("clitics");
  for (size_t key = 0; key < keys.size(); ++key) {
    EntryFields fields;
    std::copy_n(&entries[key * kEntryFieldCount], kEntryFieldCount, fields.begin());
    if (*std::max_element(fields.begin(), fields.begin() + kTagSetFieldCount) > kAnyTag) {
      throw store::CorruptArtifactError(file.string() +
                                        " is corrupt: its lexicon has an unknown tag");
    }
    model.lexicon.Add(keys[key]) = std::bit_cast<LexiconEntry>(fields);
  }
  model.lexicon.IndexStems();
  model.weights.index.reserve(features.size());
  model.weights.rows.reserve(features.size() + 1);
  for (size_t index = 0; index < features.size(); ++index) {
    const int32_t row = model.weights.Add(features[index]);
    std::copy_n(&weights[index * kTagCount], kTagCount, model.weights.rows[row].begin());
  }
  return model;
}

}  // namespace wsdist::pos
