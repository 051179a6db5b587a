#include "eval/output_file.h"

#include <algorithm>
#include <format>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "data/io/line_reader.h"
#include "data/mr/mr_key.h"
#include "data/mr/slot_values.h"
#include "data/text/string_map.h"
#include "data/text/unicode.h"

namespace wsdist::eval {
namespace {

// Equal whether or not a file's list columns were split.
std::string MakeMatchingKey(const data::Mr& mr) {
  data::Mr split;
  for (const data::MrNode& node : mr.roots) {
    const std::vector<std::string> items = data::SplitListItems(node.value);
    if (items.size() < 2 || !node.children.empty()) {
      split.roots.push_back(node);
      continue;
    }
    for (const std::string& item : items) split.roots.push_back({node.label, item, {}});
  }
  return data::MakeOrderedKey(split);
}

// Keeps each MR's first output. A model's text for one MR can differ now and then with the batch
// that it was in, but where many repeats differ, the lines belong to another file.
class OutputCollector {
 public:
  explicit OutputCollector(size_t mr_count) : outputs_(mr_count), lines_(mr_count) {}

  void Add(size_t mr, std::string text, int64_t line) {
    if (lines_[mr] == 0) {
      outputs_[mr] = std::move(text);
      lines_[mr] = line;
      return;
    }
    ++repeat_count_;
    if (text != outputs_[mr] && ++conflict_count_ == 1) first_conflict_ = {lines_[mr], line};
  }

  std::vector<std::string> Finish(const std::string& name, const TestSet& test) {
    if (const auto missing = std::ranges::find(lines_, 0); missing != lines_.end()) {
      throw base::InputError(
          std::format("{} has no output for {} of the test set's {} MRs, such as {}", name,
                      std::ranges::count(lines_, 0), lines_.size(),
                      data::FormatMr(test.mrs[missing - lines_.begin()])));
    }
    if (conflict_count_ > 0) {
      const std::string message = data::FormatLineError(
          name, first_conflict_.second,
          std::format("this answers the same MR as line {} with another text, as {} of {} "
                      "repeats do",
                      first_conflict_.first, conflict_count_, repeat_count_));
      if (conflict_count_ * 10 > repeat_count_)
        throw base::InputError(message + "; give one output for each MR");
      base::LogWarning(message + "; each MR's first output is scored");
    }
    if (const auto empty = std::ranges::count(outputs_, ""); empty > 0) {
      base::LogWarning(std::format("{} of the outputs in {} are empty", empty, name));
    }
    return std::move(outputs_);
  }

 private:
  std::vector<std::string> outputs_;
  std::vector<int64_t> lines_;  // 0 where there is no output yet.
  int64_t repeat_count_ = 0;
  int64_t conflict_count_ = 0;
  std::pair<int64_t, int64_t> first_conflict_;  // Two lines.
};

// Some tools echo MRs with unknown words masked, beside the test file's row numbers. Those numbers
// are trusted if they count from 0 or 1 and nearly all the MRs agree with them.
void RestoreMrsById(const TestSet& test, std::vector<data::DatasetRow>& rows) {
  const std::optional<size_t> first = std::ranges::min(rows, {}, &data::DatasetRow::id).id;
  if (!first || *first > 1 || rows.size() != test.mr_index_by_row.size() ||
      *std::ranges::max(rows, {}, &data::DatasetRow::id).id - *first + 1 != rows.size()) {
    return;
  }
  const auto get_test_mr = [&](const data::DatasetRow& row) {
    return &test.mrs[test.mr_index_by_row[*row.id - *first]];
  };
  const auto mismatch_count = std::ranges::count_if(
      rows, [&](const data::DatasetRow& row) { return row.mr != *get_test_mr(row); });
  if (mismatch_count * 5 > std::ssize(rows)) return;
  std::ranges::sort(rows, {}, &data::DatasetRow::id);
  for (data::DatasetRow& row : rows) row.mr = *get_test_mr(row);
  if (mismatch_count > 0) {
    base::LogWarning(std::format(
        "{} outputs were placed by their row numbers, as their MRs differ from the test set's",
        mismatch_count));
  }
}

// Where the test set has an MR several times, its outputs are assigned to those in rotation.
void CollectByMr(const std::string& name, std::vector<data::DatasetRow> rows, const TestSet& test,
                 OutputCollector& outputs) {
  struct OutputQueue {
    std::vector<size_t> mrs;
    size_t used_count = 0;
  };
  data::StringMap<OutputQueue> queues_by_key;
  for (size_t mr = 0; mr < test.mrs.size(); ++mr)
    queues_by_key[MakeMatchingKey(test.mrs[mr])].mrs.push_back(mr);
  RestoreMrsById(test, rows);
  for (data::DatasetRow& row : rows) {
    const auto entry = queues_by_key.find(MakeMatchingKey(row.mr));
    if (entry == queues_by_key.end()) {
      throw base::InputError(data::FormatLineError(
          name, row.line, "the test set has no MR " + data::FormatMr(row.mr)));
    }
    OutputQueue& queue = entry->second;
    outputs.Add(queue.mrs[queue.used_count++ % queue.mrs.size()], std::move(row.text), row.line);
  }
}

void CollectInOrder(const std::string& name, std::vector<data::DatasetRow> texts,
                    const TestSet& test, OutputCollector& outputs) {
  size_t non_blank_count =
      texts.size();  // Without the blank lines at the end: outputs, or padding.
  while (non_blank_count > 0 && texts[non_blank_count - 1].text.empty()) --non_blank_count;
  const auto fits = [&](size_t count) { return non_blank_count <= count && count <= texts.size(); };
  const bool by_mr = fits(test.mrs.size());
  if (non_blank_count == 0) throw base::InputError(std::format("{} holds no outputs", name));
  if (!by_mr && !fits(test.mr_index_by_row.size())) {
    throw base::InputError(std::format(
        "{} has {} lines, but the test set has {} MRs in {} rows; give one line for each MR, in "
        "the order first seen, or a table with the columns mr and output",
        name, texts.size(), test.mrs.size(), test.mr_index_by_row.size()));
  }
  texts.resize(by_mr ? test.mrs.size() : test.mr_index_by_row.size());
  for (size_t index = 0; index < texts.size(); ++index) {
    outputs.Add(by_mr ? index : test.mr_index_by_row[index], std::move(texts[index].text),
                texts[index].line);
  }
}

// Beside the outputs, a column such as `prompt` or `score` is not a slot of the test set.
void RemoveUnknownSlots(const TestSet& test, OutputFile& file) {
  std::set<std::string> known_labels;
  for (const data::Mr& mr : test.mrs) {
    for (const data::MrNode& node : mr.roots) known_labels.insert(data::ToLowercase(node.label));
  }
  std::set<std::string> removed_labels;
  for (data::DatasetRow& row : file.rows) {
    std::erase_if(row.mr.roots, [&](const data::MrNode& node) {
      if (known_labels.contains(data::ToLowercase(node.label))) return false;
      removed_labels.insert(node.label);
      return true;
    });
  }
  for (const std::string& label : removed_labels) {
    base::LogInfo(std::format("{}: ignored {}: it is neither the output nor a slot of the test set",
                              file.name, data::QuoteForMessage(label)));
  }
}

// A --text_column that is meant for the test file can select its references in this file too.
void RejectCopiedReferences(const std::string& name, const TestSet& test,
                            const std::vector<std::string>& outputs) {
  for (size_t mr = 0; mr < outputs.size(); ++mr) {
    if (!std::ranges::contains(test.references[mr], outputs[mr])) return;
  }
  throw base::InputError(
      std::format("{}: {} holds the test set's references, and another column holds texts; "
                  "name that one `output`",
                  name, data::QuoteForMessage(test.text_column)));
}

}  // namespace

OutputFile ReadOutputFile(const std::filesystem::path& file, data::ReadOptions options) {
  OutputFile outputs{file.string()};
  options.are_flags_shared = true;
  outputs.layout = data::ReadRowsAndLayout(
      file, data::RequiredFields::kOutputs,
      [&](data::DatasetRow row) { outputs.rows.push_back(std::move(row)); }, options);
  return outputs;
}

std::vector<std::string> MatchOutputs(OutputFile file, const TestSet& test) {
  if (file.layout.has_slot_columns) RemoveUnknownSlots(test, file);
  OutputCollector collector(test.mrs.size());
  const auto collect = file.rows.front().mr.roots.empty() ? CollectInOrder : CollectByMr;
  collect(file.name, std::move(file.rows), test, collector);
  std::vector<std::string> outputs = collector.Finish(file.name, test);
  if (file.layout.has_unused_texts && !test.text_column.empty() &&
      test.text_column == file.layout.columns.GetTextName())
    RejectCopiedReferences(file.name, test, outputs);
  return outputs;
}

}  // namespace wsdist::eval
