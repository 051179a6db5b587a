#pragma once

#include <string>
#include <string_view>

// The tokenizers of the E2E challenge's metrics. Each gives the tokens with spaces between them.
namespace wsdist::eval {

// For BLEU and NIST: mteval-v13a's, with A to Z in lower case.
std::string TokenizeMteval(std::string_view text);

// For ROUGE-L and CIDEr: like the Penn Treebank's, in lower case and without punctuation.
std::string TokenizeTreebank(std::string_view text);

}  // namespace wsdist::eval
