#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace wsdist::eval {

// Phrases that realize a value, and are matched instead of it.
struct Paraphrase {
  std::string slot;
  std::string value;
  std::vector<std::string> phrases;  // From MakeMatchKey.
};

// A table of slot, value and phrase, where `(a|b|)` in a phrase stands for a, b or nothing. Throws
// InputError with the line.
std::vector<Paraphrase> ReadParaphrases(const std::filesystem::path& file);

}  // namespace wsdist::eval
