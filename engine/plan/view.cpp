#include "engine/plan/view.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/graph/regroup.h"

namespace pulsify {

bool View::isEmpty() const { return std::ranges::find(dims, Dim(0)) != dims.end(); }

Order View::order() const {
  const auto depth = [&](int axis) {
    if (!dims[axis].isConstant()) return INT64_MAX;
    return dims[axis] == 1 || strides[axis] == 0 ? INT64_MAX - 1 : std::abs(strides[axis]);
  };
  Order order;
  order.reserve(rank());
  for (int axis = 0; axis < rank(); axis++)
    order.insert(std::ranges::find_if(order, [&](int other) { return depth(other) < depth(axis); }), axis);
  return order;
}

int64_t View::footprint() const {
  int64_t count = 1;
  for (int axis = 0; axis < rank(); axis++)
    if (strides[axis] != 0) count *= dims[axis].at(1);
  return count;
}

bool View::overlaps(int32_t frames) const {
  int64_t spanned = bytesOf(type);
  for (int axis = 0; axis < rank(); axis++) spanned += std::abs(strides[axis]) * (dims[axis].at(frames) - 1);
  return volumeOf(dims).at(frames) > spanned / bytesOf(type);
}

bool View::sameElements(const View& other) const {
  if (at != other.at) return false;
  for (int axis = 0; axis < rank(); axis++)
    if (dims[axis] != 1 && strides[axis] != other.strides[axis]) return false;
  return true;
}

View View::transposed(const Axes& order) const { return {at, type, permuted(dims, order), permuted(strides, order)}; }

View View::broadcast(const Dims& to) const {
  View view{at, type, to, strides};
  for (int axis = 0; axis < rank(); axis++)
    if (dims[axis] == 1) view.strides[axis] = 0;
  return view;
}

View View::sliced(int axis, int64_t start, const Dim& length, int64_t step) const {
  View view = *this;
  view.at.offset += static_cast<int32_t>(start * strides[axis]);
  view.dims[axis] = length;
  if (length != 1) view.strides[axis] *= step;
  return view;
}

View View::without(int axis) const {
  View view = *this;
  view.dims.erase(view.dims.begin() + axis);
  view.strides.erase(view.strides.begin() + axis);
  return view;
}

View View::repeated(const Dim& count, int64_t stride) const {
  View view = *this;
  view.dims.insert(view.dims.begin(), count);
  view.strides.insert(view.strides.begin(), stride);
  return view;
}

std::optional<View> View::reshaped(const Dims& to) const {
  View view{at, type, to, Ints(to.size())};
  if (isEmpty()) return view;
  const auto groups = regroup(dims, to);
  invariant(groups.has_value(), "a planned reshape keeps the volume");
  for (const AxisGroup& group : *groups) {
    for (size_t i = 1; i < group.from.size(); i++)
      if (strides[group.from[i - 1]] != strides[group.from[i]] * dims[group.from[i]].value()) return {};
    int64_t stride = strides[group.from.back()];
    for (size_t i = group.to.size(); i-- > 0;) {
      view.strides[group.to[i]] = stride;
      if (i) stride *= to[group.to[i]].value();
    }
  }
  return view;
}

View denseView(const Fact& fact, const Order& order) {
  View view{{}, fact.type, fact.dims, Ints(fact.dims.size())};
  int64_t stride = bytesOf(fact.type);
  for (int i = sizeOf(order) - 1; i >= 0; i--) {
    if (!fact.dims[order[i]].isConstant()) continue;
    view.strides[order[i]] = stride;
    stride = checkedMultiply(stride, std::max<int64_t>(fact.dims[order[i]].value(), 1));
  }
  for (const int axis : timeAxesOf(fact.dims)) view.strides[axis] = stride;
  return view;
}

View denseView(const Fact& fact) { return denseView(fact, axesBetween(0, fact.rank())); }

int innermostOf(const Order& order, const Dims& dims) {
  int time = -1;
  for (int i = sizeOf(order) - 1; i >= 0; i--) {
    if (!dims[order[i]].isConstant()) time = order[i];
    else if (dims[order[i]] != 1) return order[i];
  }
  return time;
}

Order withInnermost(Order order, int axis) {
  std::erase(order, axis);
  order.push_back(axis);
  return order;
}

Order regrouped(const Order& order, const std::vector<AxisGroup>& groups, int rank) {
  Order result = axesBetween(0, rank);
  for (const int axis : order)
    for (const AxisGroup& group : groups)
      if (contains(group.from, axis))
        for (const int to : group.to) result = withInnermost(std::move(result), to);
  return result;
}

kernels::Nest nestOver(const Axes& axes, std::span<const View> views) {
  kernels::Nest nest;
  for (const int axis : axes) {
    const Dim& dim = views[0].dims[axis];
    if (dim == 1) continue;
    kernels::Loop loop{static_cast<int32_t>(dim.at(0)), static_cast<int32_t>(dim.at(1) - dim.at(0))};
    // Windows and broadcasts may have more elements than one loop can count.
    bool merges = !nest.empty() && loop.perFrame == 0 &&
                  (int64_t{nest.back().count} + nest.back().perFrame) * loop.count <= INT32_MAX;
    for (size_t i = 0; i < views.size(); i++) {
      loop.strides[i] = views[i].dims[axis] == 1 ? 0 : static_cast<int32_t>(views[i].strides[axis]);
      merges = merges && nest.back().strides[i] == int64_t{loop.strides[i]} * loop.count;
    }
    if (merges) nest.back() = {nest.back().count * loop.count, nest.back().perFrame * loop.count, loop.strides};
    else nest.push_back(loop);
  }
  if (nest.empty()) {
    nest.emplace_back();
    for (size_t i = 0; i < views.size(); i++) nest[0].strides[i] = bytesOf(views[i].type);
  }
  return nest;
}

kernels::Nest nestOver(const Axes& axes, std::initializer_list<View> views) {
  return nestOver(axes, std::span(views.begin(), views.size()));
}

}  // namespace pulsify
