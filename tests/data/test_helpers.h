#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/random.h"
#include "base/temporary_directory.h"
#include "data/mr/mr.h"
#include "data/text/unicode.h"

namespace wsdist::data {

inline void PrintTo(const Mr& mr, std::ostream* out) {
  for (const SlotValuePair& pair : GetSlotValuePairs(mr))
    *out << '<' << pair.slot << '=' << pair.value << '>';
}

// A file that lasts as long as this does.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view contents) {
    std::ofstream(path(), std::ios::binary) << contents;
  }
  std::filesystem::path path() const { return directory_ / "sample"; }

 private:
  base::TemporaryDirectory directory_;
};

// The message of the InputError that `work` throws.
inline std::string CaptureInputError(const std::function<void()>& work) {
  try {
    work();
  } catch (const base::InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

inline std::string JoinRandomPieces(base::Random& random, const std::vector<std::string>& pieces,
                                    size_t max_count) {
  std::string text;
  for (size_t remaining = random.UniformInt(max_count + 1); remaining > 0; --remaining)
    text += random.SampleElement(pieces);
  return text;
}

// Full of the characters that some syntax cares about.
inline std::string MakeRandomText(base::Random& random, size_t max_count = 12) {
  static const std::vector<std::string> pieces = {
      "a",  "Word", "7",  "10.5", " ",  " ", "  ", "\t", "\n", "\u00a0", "\u3000", ",",
      ";",  "|",    "\"", "'",    "[",  "]", "\\", "{",  ".",  "-",      "£",      "é",
      "東", "ก",    "Ж",  "😀",   "mr", "(", ")",  "=",  "&",  "@",      "?",      "}"};
  return JoinRandomPieces(random, pieces, max_count);
}

inline std::vector<MrNode> MakeRandomForest(base::Random& random, size_t depth, bool inner_values) {
  std::vector<MrNode> nodes(depth == 0 ? 0 : random.UniformInt(4));
  for (MrNode& node : nodes) {
    node.label = CollapseWhitespace(MakeRandomText(random, 3));
    if (node.label.empty() || random.Bernoulli(0.3)) node.label = "a";
    node.children = MakeRandomForest(random, depth - 1, inner_values);
    if (depth == 1 || inner_values) node.value = CollapseWhitespace(MakeRandomText(random, 5));
  }
  return nodes;
}

inline Mr MakeRandomMr(base::Random& random) {
  static const std::vector<std::string> labels = {"name", "customer rating", "é", "a.b", "x(y)"};
  Mr mr;
  for (size_t remaining = 1 + random.UniformInt(4); remaining > 0; --remaining) {
    mr.roots.push_back(
        {random.SampleElement(labels), CollapseWhitespace(MakeRandomText(random, 5)), {}});
  }
  return mr;
}

}  // namespace wsdist::data
