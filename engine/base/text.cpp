#include "engine/base/text.h"

#include <array>
#include <cstdio>

namespace pulsify {

void describe(std::string& out, std::string_view value) { out += value; }
void describeInteger(std::string& out, int64_t value) { out += std::to_string(value); }

void describeReal(std::string& out, double value) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::snprintf(digits.data(), digits.size(), "%g", value));
}

std::string fillPattern(const char* pattern, std::initializer_list<Printable> values) {
  std::string out;
  std::string_view rest = pattern;
  for (const Printable& printable : values) {
    const size_t hole = rest.find("{}");
    if (hole == std::string_view::npos) break;
    out += rest.substr(0, hole);
    printable.append(out, printable.value);
    rest.remove_prefix(hole + 2);
  }
  return out += rest;
}

}  // namespace pulsify
