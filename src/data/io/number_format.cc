#include "data/io/number_format.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <format>
#include <utility>
#include <vector>

#include "data/text/unicode.h"

namespace wsdist::data {
namespace {

struct FormatToken {
  enum class Kind : uint8_t { kLiteral, kDigits, kDate };
  Kind kind = Kind::kLiteral;
  std::string text;  // Lowercase for kDate.
};
using FormatSection = std::vector<FormatToken>;

// Consumes one token from `code`.
FormatToken ScanToken(std::string_view& code) {
  using enum FormatToken::Kind;
  const auto consume = [&](size_t size) {
    const std::string_view part = code.substr(0, size);
    code.remove_prefix(part.size());
    return std::string(part);
  };
  const auto consume_character = [&] {
    return consume(code.empty() ? 0 : DecodeFirstCharacter(code).byte_count);
  };
  const char first = code.front();
  if (first == '"' || first == '[') {
    consume(1);
    const std::string inner = consume(code.find(first == '"' ? '"' : ']'));
    consume(1);
    if (first == '"') return {kLiteral, inner};
    if (inner.starts_with('$')) return {kLiteral, inner.substr(1, inner.find('-') - 1)};
    return inner == "h" || inner == "hh" ? FormatToken{kDate, "[h]"} : FormatToken{};
  }
  if (first == '\\' || first == '_' || first == '*') {  // An escape, or padding.
    consume(1);
    const std::string character = consume_character();
    return {kLiteral, first == '\\' ? character : ""};
  }
  const std::string word = ToLowercase(code.substr(0, 7));
  if (word == "general") return {kDigits, ToLowercase(consume(word.size()))};
  if (word.starts_with("am/pm")) return {kDate, ToLowercase(consume(5))};
  if (std::string_view("ymdhs").contains(word.front()))
    return {kDate, ToLowercase(consume(code.find_first_not_of(first)))};
  if (std::string_view("0#?@").contains(first))
    return {kDigits, consume(code.find_first_not_of("0#?@,."))};
  return {kLiteral, consume_character()};
}

// The sections are for positive numbers, negative numbers and zero.
std::vector<FormatSection> ParseSections(std::string_view code) {
  std::vector<FormatSection> sections(1);
  while (!code.empty()) {
    if (code.front() == ';') {
      code.remove_prefix(1);
      sections.emplace_back();
    } else {
      sections.back().push_back(ScanToken(code));
    }
  }
  return sections;
}

std::string FormatGeneral(double number) { return std::format("{:.15g}", number); }

std::string FormatDigits(double number, std::string_view pattern) {
  if (pattern == "general" || pattern == "@") return FormatGeneral(number);
  while (pattern.ends_with(',')) {
    pattern.remove_suffix(1);
    number /= 1000;
  }
  const std::string_view whole = pattern.substr(0, pattern.find('.'));
  const std::string_view fraction = pattern.substr(std::min(whole.size() + 1, pattern.size()), 15);
  const double scale = std::pow(10.0, fraction.size());
  std::string text = std::format("{:.{}f}", std::round(number * scale) / scale, fraction.size());
  const size_t point = std::min(text.find('.'), text.size());
  const size_t min_decimal_count = fraction.find_last_of('0') + 1;
  while (text.size() > point + 1 + min_decimal_count && text.ends_with('0')) text.pop_back();
  if (text.ends_with('.')) text.pop_back();
  const size_t digit_count = std::max<size_t>(point, std::ranges::count(whole, '0'));
  text.insert(0, digit_count - point, '0');
  for (size_t offset = digit_count; whole.contains(',') && offset > 3;)
    text.insert(offset -= 3, 1, ',');
  return text;
}

std::string FormatDate(double serial_days, const FormatSection& section, bool is_1904_epoch) {
  namespace chrono = std::chrono;
  const chrono::seconds elapsed(std::llround(serial_days * 86'400));
  const auto days = chrono::floor<chrono::days>(elapsed);
  const chrono::sys_days day =
      chrono::sys_days(is_1904_epoch ? chrono::year(1904) / 1 / 1 : chrono::year(1899) / 12 / 30) +
      days;
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss time(elapsed - days);
  const bool has_am_pm = std::ranges::contains(section, "am/pm", &FormatToken::text);
  const chrono::hours hour = has_am_pm ? chrono::make12(time.hours()) : time.hours();
  const bool has_day_or_year = std::ranges::any_of(section, [](const FormatToken& token) {
    return token.kind == FormatToken::Kind::kDate && token.text.find_first_of("dy") == 0;
  });
  bool is_after_hour = !has_day_or_year;  // Then `m` is minutes, not the month.
  const auto format_field = [&](const std::string& field) -> std::string {
    const auto pad = [&](int64_t value) {
      return std::format("{:0{}}", value, std::min<size_t>(field.size(), 2));
    };
    if (field == "am/pm") return chrono::is_am(time.hours()) ? "AM" : "PM";
    if (field == "[h]") return std::to_string(chrono::floor<chrono::hours>(elapsed).count());
    if (field == "mmm") return std::format("{:%b}", date.month());
    if (field == "mmmm") return std::format("{:%B}", date.month());
    if (field == "ddd") return std::format("{:%a}", chrono::weekday(day));
    if (field == "dddd") return std::format("{:%A}", chrono::weekday(day));
    switch (field.front()) {
      case 'y':
        return pad(static_cast<int>(date.year()) % (field.size() > 2 ? 10'000 : 100));
      case 'd':
        return pad(static_cast<unsigned>(date.day()));
      case 'h':
        is_after_hour = true;
        return pad(hour.count());
      case 'm':
        return pad(is_after_hour ? time.minutes().count() : static_cast<unsigned>(date.month()));
      default:
        return pad(time.seconds().count());
    }
  };
  std::string text;
  for (const FormatToken& token : section)
    text += token.kind == FormatToken::Kind::kDate ? format_field(token.text) : token.text;
  return text;
}

}  // namespace

std::string_view GetBuiltinNumberFormat(int format_id) {
  static constexpr auto kFormats = std::to_array<std::pair<int, std::string_view>>(
      {{1, "0"},           {2, "0.00"},        {3, "#,##0"},
       {4, "#,##0.00"},    {9, "0%"},          {10, "0.00%"},
       {14, "yyyy-mm-dd"}, {15, "d-mmm-yy"},   {16, "d-mmm"},
       {17, "mmm-yy"},     {18, "h:mm AM/PM"}, {19, "h:mm:ss AM/PM"},
       {20, "h:mm"},       {21, "h:mm:ss"},    {22, "yyyy-mm-dd h:mm"},
       {37, "#,##0"},      {38, "#,##0"},      {39, "#,##0.00"},
       {40, "#,##0.00"},   {45, "mm:ss"},      {46, "[h]:mm:ss"}});
  for (const auto& [id, code] : kFormats) {
    if (id == format_id) return code;
  }
  return "General";
}

std::string FormatSpreadsheetNumber(double number, std::string_view format_code,
                                    bool is_1904_epoch) {
  constexpr size_t kMaxCodeBytes = 1024;
  constexpr double kMaxSerialDays = 2'958'466;  // The end of the year 9999.
  if (format_code.size() > kMaxCodeBytes || !std::isfinite(number)) return FormatGeneral(number);
  const std::vector<FormatSection> sections = ParseSections(format_code);
  const bool has_negative_section = number < 0 && sections.size() > 1;
  const FormatSection& section = sections[has_negative_section ? 1 : 0];
  if (std::ranges::contains(section, FormatToken::Kind::kDate, &FormatToken::kind)) {
    return number >= 0 && number < kMaxSerialDays ? FormatDate(number, section, is_1904_epoch)
                                                  : FormatGeneral(number);
  }
  if (std::ranges::count(section, FormatToken::Kind::kDigits, &FormatToken::kind) != 1)
    return FormatGeneral(number);
  const double scale = std::ranges::contains(section, "%", &FormatToken::text) ? 100 : 1;
  std::string text = number < 0 && !has_negative_section ? "-" : "";
  for (const FormatToken& token : section) {
    text += token.kind == FormatToken::Kind::kDigits
                ? FormatDigits(std::abs(number) * scale, token.text)
                : token.text;
  }
  return text;
}

}  // namespace wsdist::data
