#include "engine/model/time_axes.h"

#include <algorithm>
#include <cctype>

namespace pulsify {
namespace {

bool namesBatch(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name.contains("batch") || name == "n" || name == "b";
}

Axes candidatesOf(const Port& port, const StreamOptions& options) {
  const auto given = options.dims.find(port.name);
  check(port.ranked || given != options.dims.end(), Code::InvalidInput,
        "the input '{}' has no declared shape. Give it in `dims`, with -1 for time", port.name);
  const int rank = given == options.dims.end() ? sizeOf(port.dims) : sizeOf(given->second);
  if (const auto named = options.axis.find(port.name); named != options.axis.end()) {
    check(named->second >= -rank, Code::InvalidInput, "the input '{}' has no axis {}", port.name, named->second);
    return {named->second < 0 ? named->second + rank : named->second};
  }
  Axes open = axesBetween(0, rank);
  std::erase_if(
      open, [&](int axis) { return (given == options.dims.end() ? port.dims[axis].size : given->second[axis]) >= 0; });
  Axes others = open;
  if (given == options.dims.end()) std::erase_if(others, [&](int axis) { return namesBatch(port.dims[axis].name); });
  check(!open.empty(), Code::InvalidInput,
        "the input '{}' has no open axis that could be time. Name its time axis in `axis`, or give its value in "
        "`constants` "
        "or `controls`. A model that takes its state as inputs needs `stepwise`",
        port.name);
  return others.empty() ? open : others;
}

}  // namespace

std::vector<Reading> readingsOf(const Frontend& file, const StreamOptions& options) {
  constexpr size_t kMostReadings = 16;
  std::vector<Reading> readings{{}};
  bool streams = false;
  for (const Port& port : file.inputs) {
    const bool fixed = options.constants.contains(port.name) || options.controls.contains(port.name);
    streams = streams || !fixed;
    std::vector<Reading> longer;
    for (const int axis : fixed ? Axes{-1} : candidatesOf(port, options))
      for (const Reading& reading : readings) longer.emplace_back(reading).push_back(axis);
    readings = std::move(longer);
    check(readings.size() <= kMostReadings, Code::InvalidInput, "many axes could be time. Name each input's in `axis`");
  }
  check(streams, Code::InvalidInput, "every input is a constant or a control, so none is left to push");
  return readings;
}

std::optional<int64_t> fixedLengthOf(const Frontend& file, const Reading& reading) {
  std::optional<int64_t> length;
  for (int i = 0; i < sizeOf(reading); i++) {
    const Port& port = file.inputs[i];
    if (reading[i] < 0 || reading[i] >= sizeOf(port.dims) || port.dims[reading[i]].size < 0) continue;
    const int64_t own = port.dims[reading[i]].size;
    check(own > 0 && length.value_or(own) == own, Code::InvalidInput,
          "the input '{}' has {} frames. Streamed inputs of fixed length must all have the same, and at least one",
          port.name, own);
    length = own;
  }
  return length;
}

}  // namespace pulsify
