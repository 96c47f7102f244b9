// Messages with values in them. Arguments are type-erased, so that a call site stays a few instructions long.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace pulsify {

/// Appends a value as messages show it. A type becomes printable by overloading this.
void describe(std::string& out, std::string_view value);
void describeInteger(std::string& out, int64_t value);
void describeReal(std::string& out, double value);
void describe(std::string& out, std::integral auto value) { describeInteger(out, static_cast<int64_t>(value)); }
void describe(std::string& out, std::floating_point auto value) { describeReal(out, value); }

template <class T>
void describe(std::string& out, const std::vector<T>& values) {
  out += '[';
  for (size_t i = 0; i < values.size(); i++) {
    if (i) out += ", ";
    describe(out, values[i]);
  }
  out += ']';
}

/// A borrowed argument of `text`.
struct Printable {
  const void* value;
  void (*append)(std::string&, const void*);

  template <class T>
  static Printable of(const T& value) {
    return {&value, [](std::string& out, const void* p) { describe(out, *static_cast<const T*>(p)); }};
  }
};

std::string fillPattern(const char* pattern, std::initializer_list<Printable> values);

/// `pattern` with each "{}" replaced by the next value.
template <class... T>
std::string text(const char* pattern, const T&... values) {
  return fillPattern(pattern, {Printable::of(values)...});
}

}  // namespace pulsify
