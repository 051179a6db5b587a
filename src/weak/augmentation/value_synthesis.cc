#include "weak/augmentation/value_synthesis.h"

#include <algorithm>

#include "data/text/unicode.h"

namespace wsdist::weak {
namespace {

// Replaces digits at random, and letters with letters of `text`, which keeps the script.
std::string RandomizeCharacters(const std::string& word, std::span<const data::Word> text,
                                base::Random& random) {
  std::string randomized;
  for (std::string_view rest = word; !rest.empty();) {
    const data::Utf8Character next = data::DecodeFirstCharacter(rest);
    rest.remove_prefix(next.byte_count);
    const char32_t letter =
        data::DecodeFirstCharacter(text[random.UniformInt(text.size())].text).code_point;
    char32_t code =
        data::IsLetter(next.code_point) && data::IsLetter(letter) ? letter : next.code_point;
    if (data::IsDigit(code)) code = static_cast<char32_t>(U'0' + random.UniformInt(10));
    data::AppendCharacter(code, randomized);
  }
  randomized = data::ToLowercase(randomized);
  return data::GetWordShape(word) == data::WordShape::kCapitalized ? data::Capitalize(randomized)
                                                                   : randomized;
}

// Names are built from common and rare words, often with a separator.
void AddNameToken(std::vector<data::Word>& name, std::span<const data::Word> text,
                  base::Random& random) {
  static const std::vector<std::string> kSeparators{" & ", "-", "'s ", ". "};
  constexpr double kSeparatorProbability = 0.3;
  const auto sample_word = [&] {
    const data::Word& word = text[random.UniformInt(text.size())];
    return data::HasAlphanumeric(word.text) ? word.text : name.front().text;
  };
  std::string added = data::Capitalize(sample_word());
  if (random.Bernoulli(0.7)) added = RandomizeCharacters(added, text, random);
  std::string separator = " ";
  if (random.Bernoulli(kSeparatorProbability)) {
    separator =
        random.Bernoulli(0.5)
            ? random.SampleElement(kSeparators)
            : " " + RandomizeCharacters(data::ToLowercase(sample_word()), text, random) + " ";
  } else if (random.Bernoulli(0.1)) {
    added = std::to_string(random.UniformInt(100));
  }
  name = data::SplitWords(random.Bernoulli(0.5) ? data::JoinWords(name) + separator + added
                                                : added + separator + data::JoinWords(name));
}

}  // namespace

std::string SynthesizeValue(const data::Slot& slot, std::span<const data::Word> text,
                            base::Random& random) {
  std::vector<data::Word> words = data::SplitWords(random.SampleElement(slot.values));
  if (words.empty()) return "";
  const bool name = data::GetWordShape(words.back().text) == data::WordShape::kCapitalized;
  if (name && words.size() > 1 && words[1].after_space && random.Bernoulli(0.3))
    words.erase(words.begin());
  const bool numeric = std::ranges::any_of(words, [](const data::Word& word) {
    return data::GetWordShape(word.text) == data::WordShape::kNumber;
  });
  for (data::Word& word : words) {
    // The words around a number are its unit, or a month.
    const bool unit = numeric && data::GetWordShape(word.text) != data::WordShape::kNumber;
    if (random.Bernoulli(unit ? 0.3 : 0.8))
      word.text = RandomizeCharacters(word.text, text, random);
  }
  for (int added = 0; added < 3 && name && random.Bernoulli(0.4); ++added)
    AddNameToken(words, text, random);
  return data::JoinWords(words);
}

}  // namespace wsdist::weak
