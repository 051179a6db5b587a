#include "data/text/unicode.h"

#include <gtest/gtest.h>
#include <utf8proc.h>

#include <cstdlib>
#include <memory>
#include <vector>

#include "base/random.h"

namespace wsdist::data {
namespace {

std::string NormalizeWithUtf8proc(const std::string& text) {
  const std::unique_ptr<void, void (*)(void*)> result(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
  return static_cast<const char*>(result.get());
}

std::string RepeatText(std::string_view text, int count) {
  std::string repeated;
  for (int index = 0; index < count; ++index) repeated += text;
  return repeated;
}

TEST(NormalizeNfcTest, MatchesUtf8procOnEveryCodePoint) {
  for (char32_t code_point = 1; code_point < 0x30000; ++code_point) {
    if (code_point >= 0xD800 && code_point <= 0xDFFF) continue;
    std::string text = "e\u0301";
    AppendCharacter(code_point, text);
    ASSERT_EQ(NormalizeNfc(text), NormalizeWithUtf8proc(text)) << static_cast<int>(code_point);
  }
}

TEST(NormalizeNfcTest, MatchesUtf8procOnRandomSequencesOfMarks) {
  const std::vector<char32_t> code_points = {
      'a',   'e',   ' ',   0xE9,  0x300, 0x301, 0x307,  0x316,  0x323,  0x327,  0x344,  0x345,
      0x3B1, 0x5B0, 0x958, 0xF73, 0x9C7, 0x9BE, 0x1100, 0x1161, 0x11A8, 0x1F82, 0xAC00, 0x212B};
  base::Random random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string text;
    for (size_t remaining = random.UniformInt(10); remaining > 0; --remaining) {
      AppendCharacter(random.SampleElement(code_points), text);
    }
    ASSERT_EQ(NormalizeNfc(text), NormalizeWithUtf8proc(text)) << text;
  }
}

// A quadratic reordering takes minutes on this input.
TEST(NormalizeNfcTest, ReordersLongRunOfMarks) {
  constexpr int kCount = 200'000;
  EXPECT_TRUE(NormalizeNfc("a" + RepeatText("\u0301\u0316", kCount)) ==
              "á" + RepeatText("\u0316", kCount) + RepeatText("\u0301", kCount - 1));
}

TEST(NormalizeNfcTest, ReturnsInvalidUtf8Unchanged) {
  EXPECT_EQ(NormalizeNfc("e\u0301\xFF"), "e\u0301\xFF");
}

}  // namespace
}  // namespace wsdist::data
