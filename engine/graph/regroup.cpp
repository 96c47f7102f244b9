#include "engine/graph/regroup.h"

#include <algorithm>

namespace pulsify {
namespace {

Axes longAxesOf(const Dims& dims) {
  Axes axes = axesBetween(0, sizeOf(dims));
  std::erase_if(axes, [&](int axis) { return dims[axis] == 1; });
  return axes;
}

}  // namespace

std::optional<std::vector<AxisGroup>> regroup(const Dims& from, const Dims& to) {
  // A large prime T, so that no product of fixed dims can be taken for time. Only equality matters, so reals will do.
  constexpr int64_t kTime = 1'000'003;
  const Axes left = longAxesOf(from), right = longAxesOf(to);
  std::vector<AxisGroup> groups;
  for (size_t i = 0, j = 0; i < left.size() || j < right.size();) {
    AxisGroup& group = groups.emplace_back();
    double a = 1, b = 1;
    do {
      const bool takeLeft = a <= b;
      if (takeLeft ? i == left.size() : j == right.size()) return {};
      if (takeLeft) {
        group.from.push_back(left[i]);
        a *= static_cast<double>(from[left[i++]].at(kTime));
      } else {
        group.to.push_back(right[j]);
        b *= static_cast<double>(to[right[j++]].at(kTime));
      }
    } while (a != b || group.to.empty());
    if (a == 0) return {};
  }
  return groups;
}

Around around(const Dims& dims, int axis) {
  return {volumeOf(std::span(dims).first(axis)), volumeOf(std::span(dims).subspan(axis + 1))};
}

}  // namespace pulsify
