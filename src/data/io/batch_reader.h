#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "data/io/dataset_reader.h"
#include "data/io/line_reader.h"

// The input of `generate` and `parse`, where `file` is "" or "-" for standard input.
//
// Items come in order, in batches of 1 to `batch_size`. A short batch is emitted as soon as no
// more input is ready, so a caller that prints one line an item and flushes after each batch
// answers a pipe line by line. At the first bad line, all the items before it are emitted and
// then InputError is thrown, unless bad rows are skipped: each then gives a blank item. An empty
// input gives no batch and no error. For messages about an item, use
// FormatLineError(GetInputName(file), item.line, message).
namespace wsdist::data {

// Takes the files that ReadRows takes. A header, and a blank row of a table or of JSON Lines, give
// no item. In a plain file of MRs a blank line gives an empty MR, to be answered by a blank line.
void ReadMrBatches(const std::filesystem::path& file, size_t batch_size,
                   const std::function<void(std::vector<DatasetRow>)>& on_batch,
                   const ReadOptions& options = {});

struct TextLine {
  std::string text;  // Trimmed, with single spaces.
  int64_t line = 0;
};

// One item for each text of a table or of JSON, or else for every line. A blank line gives an empty
// text, to be answered by a blank line.
void ReadTextBatches(const std::filesystem::path& file, size_t batch_size,
                     const std::function<void(std::vector<TextLine>)>& on_batch,
                     const ReadOptions& options = {});

}  // namespace wsdist::data
