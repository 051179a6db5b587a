#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wsdist::data {

struct JsonValue {
  std::string text = {};  // Truncated if `is_too_long`.
  int64_t line = 0;
  bool is_too_long = false;
  bool is_array_item = false;
  std::vector<std::string> path = {};  // The keys of the objects that the splitter entered.
};

// Splits JSON into values without parsing them, so that a bad value does not hide the next.
class JsonSplitter {
 public:
  enum class Mode : uint8_t {
    kRows,     // The items of top-level arrays, and other top-level values.
    kWrapped,  // Enters objects. Yields the items of their arrays, and their scalars.
  };
  JsonSplitter(Mode mode, std::function<void(JsonValue)> on_value)
      : mode_(mode), on_value_(std::move(on_value)) {}

  // Both throw LineError where no later value can be found.
  void Feed(std::string_view piece, int64_t line, bool ends_line);
  void Finish(int64_t last_line) const;

 private:
  struct Container {
    bool is_array = false;
    bool has_key = false;  // Of an object: the next value is not a key.
  };

  // Returns whether `byte`, which is outside any value, starts one.
  bool ConsumeStructure(char byte, std::string_view piece, int64_t line);
  // Returns whether `byte` is the last of the current value.
  bool ConsumeValueByte(char byte);
  void EmitValue();

  Mode mode_;
  std::function<void(JsonValue)> on_value_;
  std::vector<Container> containers_;
  std::vector<std::string> path_;
  JsonValue value_;
  int64_t depth_ = 0;  // Inside the current value.
  bool in_string_ = false;
  bool is_escaped_ = false;
};

}  // namespace wsdist::data
