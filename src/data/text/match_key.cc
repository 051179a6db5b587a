#include "data/text/match_key.h"

#include <utf8proc.h>

#include "data/text/unicode.h"
#include "data/text/word_tokenizer.h"

namespace wsdist::data {

std::string MakeMatchKey(std::string_view text) {
  std::string key;
  for (const Word& word : SplitWords(text)) {
    const auto category = utf8proc_category(
        static_cast<utf8proc_int32_t>(DecodeFirstCharacter(word.text).code_point));
    // A placeholder starts with an underscore, whose category PC is kept.
    if (category >= UTF8PROC_CATEGORY_PD && category <= UTF8PROC_CATEGORY_PO) continue;
    (key += ' ') += NormalizeForMatching(word.text);
  }
  return key.empty() ? key : key + ' ';
}

}  // namespace wsdist::data
