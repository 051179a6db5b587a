#include <algorithm>
#include <format>
#include <numeric>
#include <unordered_set>

#include "base/error.h"
#include "base/log.h"
#include "base/random.h"
#include "base/strided_sample.h"
#include "data/schema/dataset_validator.h"
#include "data/schema/schema_builder.h"
#include "weak/stages/stages.h"

namespace wsdist::weak {
namespace {

using run::SourceRows;

// Keeps the file's order. With one seed, a smaller subsample is a subset of a larger one.
SourceRows SubsampleRows(const SourceRows& rows, int64_t count, uint64_t seed) {
  std::vector<int64_t> order(rows.lines.size());
  std::ranges::iota(order, 0);
  base::Random(seed, "draw").Shuffle(order);
  order.resize(std::min(count, rows.pairs.size()));
  std::ranges::sort(order);
  SourceRows subsample;
  for (const int64_t i : order)
    subsample.Add(rows.pairs.mrs[i], rows.pairs.texts[i], rows.lines[i]);
  return subsample;
}

// The pairs groups of the stage's result.
struct DataTables {
  DataTables(const run::DataConfig& config, const run::RunInputs& inputs)
      : labeled(config.labeled_count > 0
                    ? SubsampleRows(inputs.labeled.front(), config.labeled_count, config.seed)
                    : inputs.labeled.front()),
        dev(SubsampleRows(inputs.dev, config.max_dev_pairs, 0)),
        is_subsampled(labeled.pairs.size() < inputs.labeled.front().pairs.size()) {
    std::unordered_set<size_t> seen_hashes;
    const auto add_new_mrs = [&](const SourceRows& rows, int32_t file_index, SourceRows& table) {
      for (int64_t i = 0; i < rows.pairs.size(); ++i) {
        if (seen_hashes.insert(std::hash<std::string_view>()(rows.pairs.mrs[i])).second)
          table.Add(rows.pairs.mrs[i], "", rows.lines[i], file_index);
      }
    };
    add_new_mrs(inputs.unlabeled, 0, unlabeled);
    for (int32_t file_index = 0; file_index < std::ssize(inputs.labeled); ++file_index) {
      const SourceRows& rows = inputs.labeled[file_index];
      add_new_mrs(rows, file_index, labeled_file);
      for (int64_t i = 0; file_index > 0 && i < rows.pairs.size(); ++i)
        labeled.Add(rows.pairs.mrs[i], rows.pairs.texts[i], rows.lines[i], file_index);
    }
  }

  std::array<std::pair<const char*, const SourceRows*>, 4> ListGroups() const {
    return {{{"labeled", &labeled},
             {"dev", &dev},
             {"unlabeled", &unlabeled},
             {"labeled_file", &labeled_file}}};
  }

  SourceRows labeled;
  SourceRows dev;
  bool is_subsampled;
  // Each distinct MR once: those of --unlabeled and --schema, and then those of --labeled.
  SourceRows unlabeled;
  SourceRows labeled_file;
};

// The NLU head for slot lists scores every class for every slot.
void CheckClassifierSize(const data::Schema& schema, const std::string& file) {
  constexpr size_t kMaxLogitCount = 1'000'000;
  size_t class_count = 0;
  for (const data::Slot& slot : schema.slots())
    class_count += slot.is_open_vocabulary ? 2 : slot.values.size() + 1;
  if (schema.properties().is_structured || class_count * schema.size() <= kMaxLogitCount) return;
  throw base::InputError(std::format(
      "{}: {} slots with {} categorical values are too many; their product may be at most {}", file,
      schema.size(), class_count, kMaxLogitCount));
}

int64_t ComputeMeanLength(const data::Schema& schema, const run::PairTable& pairs) {
  const std::vector<int64_t> sample = base::SampleStridedIndices(pairs.size(), 1000);
  size_t length = 0;
  for (const int64_t pair : sample) {
    const data::AlignedExample example = pairs.GetExample(schema, pair);
    length += 3 * example.nodes.size() + example.words.size() + example.span_boundaries.size();
  }
  return static_cast<int64_t>(length / sample.size());
}

std::string FormatSlots(const data::Schema& schema) {
  std::string list;
  for (const data::Slot& slot : schema.slots()) {
    if (slot.values == std::vector<std::string>{""}) continue;
    list += std::format("{}{} ({}{})", list.empty() ? "" : ", ", slot.name, slot.values.size(),
                        slot.is_open_vocabulary ? ", open" : "");
  }
  return list;
}

}  // namespace

void WriteDataResult(const run::DataConfig& config, const run::RunInputs& inputs,
                     const SourceNames& names, store::ArtifactWriter& file) {
  const DataTables tables(config, inputs);
  const run::PairTable& labeled = tables.labeled.pairs;
  data::SchemaBuilder builder;
  data::DatasetValidator validator;
  for (int64_t i = 0; i < labeled.size(); ++i) {
    const data::Mr mr = data::ParseMr(labeled.mrs[i]);
    builder.Add(mr);
    validator.AddLabeled(mr, "");
  }
  const auto add_unlabeled = [&](const SourceRows& rows, const std::string& source_name) {
    for (int64_t i = 0; i < rows.pairs.size(); ++i) {
      const data::Mr mr = data::ParseMr(rows.pairs.mrs[i]);
      builder.Add(mr);
      validator.AddUnlabeled(source_name, mr);
    }
  };
  add_unlabeled(tables.unlabeled, names.unlabeled);
  if (tables.is_subsampled) add_unlabeled(tables.labeled_file, names.labeled);
  const data::Schema schema = builder.Build(labeled.mrs, labeled.texts, inputs.declared_slot_types);
  CheckClassifierSize(schema, names.labeled);
  std::ranges::for_each(validator.GetWarnings(), base::LogWarning);

  file.WriteJson("schema", schema.ToJson());
  file.WriteJson("mean_length", ComputeMeanLength(schema, labeled));
  for (const auto& [group, rows] : tables.ListGroups()) rows->Write(file, group);
  base::LogInfo(std::format(
      "data: {} labeled pairs and {} distinct MRs; slots and their values: {}", labeled.size(),
      tables.unlabeled.pairs.size() + tables.labeled_file.pairs.size(), FormatSlots(schema)));
}

bool HasSameRows(const run::DataConfig& config, const run::RunInputs& inputs,
                 const store::StageDirectory& data) {
  const store::ArtifactReader file(data.result_path(), run::kDataKind);
  const DataTables tables(config, inputs);
  return std::ranges::all_of(tables.ListGroups(), [&](const auto& group) {
    return run::PairTable::Read(file, group.first) == group.second->pairs;
  });
}

}  // namespace wsdist::weak
