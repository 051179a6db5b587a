// Model files, through the store's reader. Checksums detect nearly all corruption, so the
// input also becomes the arrays of a file whose checksums are right.

#include <string>
#include <vector>

#include "base/files.h"
#include "fuzz/harness.h"
#include "store/artifact.h"

namespace wsdist::fuzz {
namespace {

struct Contents {
  std::vector<uint8_t> bytes;  // Both as JSON and as the bytes of strings.
  std::vector<int64_t> offsets;
};

void WriteArtifact(const Contents& contents) {
  store::ArtifactWriter writer(GetTemporaryFilePath(), "model");
  writer.Write<uint8_t>("settings", contents.bytes);
  writer.Write<uint8_t>("words/bytes", contents.bytes);
  writer.Write<int64_t>("words/offsets", contents.offsets);
  writer.Commit();
}

// The input is a list of edits: two bytes of position, and a byte to put there or 0 to cut there.
void ReadCorruptArtifact(std::string_view edits) {
  static const std::string whole = [] {
    WriteArtifact({{'4', '2'}, {0, 1, 2}});
    return base::ReadFile(GetTemporaryFilePath());
  }();
  std::string file = whole;
  for (; edits.size() >= 3 && !file.empty(); edits.remove_prefix(3)) {
    const size_t back = static_cast<uint8_t>(edits[0]) * 256U + static_cast<uint8_t>(edits[1]);
    const size_t at = file.size() - 1 - back % file.size();
    file[at] = edits[2];
    if (edits[2] == 0) file.resize(at);
  }
  const bool accepted = RunsWithoutInputError([&] {
    const store::ArtifactReader reader(WriteTemporaryFile(file), "model");
    AbortUnless(reader.ReadJson("settings") == 42 && reader.ReadStrings("words")[1] == "2");
  });
  AbortUnless(accepted == (file == whole));
}

void ReadChecksummedArtifact(std::string_view input) {
  Contents contents{{input.begin(), input.end()}, {}};
  for (const char byte : input.substr(0, input.find(' '))) {
    contents.offsets.push_back(static_cast<int8_t>(byte) - '0');
  }
  WriteArtifact(contents);
  const store::ArtifactReader reader(GetTemporaryFilePath(), "model");
  RunsWithoutInputError([&] { reader.ReadJson("settings"); });
  RunsWithoutInputError([&] {
    const base::StringTable words = reader.ReadStrings("words");
    AbortUnless(std::ssize(words) == reader.CountStrings("words"));
    for (size_t word = 0; word < words.size(); ++word)
      AbortUnless(words[word].size() <= input.size());
  });
}

}  // namespace

void FuzzOneInput(std::string_view input) {
  RunsWithoutInputError([&] { store::VerifyArtifact(WriteTemporaryFile(input)); });
  ReadCorruptArtifact(input);
  ReadChecksummedArtifact(input);
}

}  // namespace wsdist::fuzz
