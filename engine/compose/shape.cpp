#include "engine/compose/shape.h"

#include <algorithm>

#include "engine/ops/ops.h"

namespace pulsify {
namespace {

Value add(Op op, Value x) { return x.builder->add(std::move(op), {x}); }

/// volume(all) / volume(some). Equal factors cancel first, so that a volume such as T * T is never divided.
std::optional<Dim> remainingVolume(Dims all, const Dims& some) {
  Dim rest = 1;
  for (const Dim& dim : some) {
    const auto twin = std::ranges::find_if(all, [&](const Dim& d) { return !dim.isConstant() && agree(d, dim); });
    if (twin == all.end()) rest = rest * dim;
    else all.erase(twin);
  }
  return quotient(volumeOf(all), rest);
}

/// A bound of a slice as an index from the start, not yet clamped.
Dim fromStart(const Dim& bound, const Dim& length) {
  if (bound.least() >= 0 || bound.grows()) return bound;
  if (bound.isConstant()) return length + std::max<int64_t>(bound.value(), -(int64_t{1} << 40));
  return bound + length * min(max(-bound, 0), 1).settled();
}

/// What goes before (or after) `x` on a fixed axis.
Value border(Value x, const op::Pad& padding, int64_t count, bool after) {
  const int axis = padding.axis;
  Dims dims = x.dims();
  dims[axis] = count;
  if (padding.mode == PadMode::Constant || count == 0) return filled(*x.builder, x.type(), dims, padding.value);
  const int64_t length = x.extent(axis);
  if (padding.mode == PadMode::Edge) return broadcast(add(op::Slice{axis, after ? length - 1 : 0, 1}, x), dims);
  return add(op::Slice{axis, after ? length - 2 : count, count, -1}, x);
}

}  // namespace

Value reshape(Value x, Dims dims) {
  const Dims asked = dims;
  if (const auto open = std::ranges::find(dims, Dim(-1)); open != dims.end()) {
    *open = 1;
    const bool valid = std::ranges::none_of(dims, [](const Dim& dim) { return dim.most() < 0; });
    *open = (valid ? remainingVolume(x.dims(), dims) : std::nullopt).value_or(-1);
  }
  const Dim from = volumeOf(x.dims()), to = volumeOf(dims);
  const bool fits = std::ranges::none_of(dims, [](const Dim& dim) { return dim.most() < 0; }) && meet(from, to);
  check(fits || !from.isConstant() || !to.isConstant(), Code::InvalidInput, "the shape {} cannot become {}", x.dims(),
        asked);
  check(fits && from.isConstant() == to.isConstant(), Code::NotStreamable,
        "the shape {} cannot become {} for every length T of the input. Export the model with a dynamic time axis",
        x.dims(), asked);
  return add(op::Reshape{std::move(dims)}, x);
}

Value flatten(Value x, int from, int to) {
  check(0 <= from && from <= to && to <= x.rank(), Code::InvalidInput, "the shape {} has no axes {} to {}", x.dims(),
        from, to);
  Dims dims = x.dims();
  const Dim merged = volumeOf(std::span(dims).subspan(from, to - from));
  dims.insert(dims.erase(dims.begin() + from, dims.begin() + to), merged);
  return add(op::Reshape{std::move(dims)}, x);
}

Value unflatten(Value x, int64_t axis, const Dims& parts) {
  Dims dims = x.dims();
  dims.insert(dims.erase(dims.begin() + x.axis(axis)), parts.begin(), parts.end());
  return reshape(x, std::move(dims));
}

Value squeeze(Value x, const Ints& axes) {
  Axes dropped, kept = axesBetween(0, x.rank());
  for (const int64_t axis : axes) {
    check(x.extent(axis) == 1, Code::InvalidInput, "axis {} of the shape {} is not 1 long", axis, x.dims());
    std::erase(kept, x.axis(axis));
  }
  return add(op::Reshape{permuted(x.dims(), kept)}, x);
}

Value unsqueeze(Value x, const Ints& axes) {
  const int rank = x.rank() + sizeOf(axes);
  Axes added;
  for (const int64_t axis : axes) {
    const auto place = static_cast<int>(axis < 0 ? axis + rank : axis);
    check(axis >= -rank && axis < rank && !contains(added, place), Code::InvalidInput,
          "axes {} cannot be added to the shape {}", axes, x.dims());
    added.push_back(place);
  }
  Dims dims;
  for (int axis = 0, next = 0; axis < rank; axis++) dims.push_back(contains(added, axis) ? 1 : x.dims()[next++]);
  return add(op::Reshape{std::move(dims)}, x);
}

Value withRank(Value x, int rank) {
  if (x.rank() == rank) return x;
  check(x.rank() < rank, Code::InvalidInput, "the shape {} has more than {} axes", x.dims(), rank);
  Dims dims = x.dims();
  dims.insert(dims.begin(), rank - x.rank(), 1);
  return add(op::Reshape{std::move(dims)}, x);
}

Value transpose(Value x, const Axes& order) {
  check(std::ranges::is_permutation(order, axesBetween(0, x.rank())), Code::InvalidInput,
        "{} is not an order of the axes of {}", order, x.dims());
  return add(op::Transpose{order}, x);
}

Value moveAxis(Value x, int64_t from, int64_t to) {
  Axes order = axesBetween(0, x.rank());
  std::erase(order, x.axis(from));
  order.insert(order.begin() + x.axis(to), x.axis(from));
  return transpose(x, order);
}

Value broadcast(Value x, Dims dims) {
  for (const Dim& dim : dims) check(dim.most() >= 0, Code::InvalidInput, "the shape {} has a negative dim", dims);
  if (sizeOf(dims) < x.rank()) dims.insert(dims.begin(), x.rank() - sizeOf(dims), 1);
  x = withRank(x, sizeOf(dims));
  return add(op::Broadcast{broadcastDims(x.dims(), dims)}, x);
}

Value filled(Builder& builder, Type type, const Dims& dims, double value) {
  if (timeAxisOf(dims) >= 0) return broadcast(builder.scalar(type, value), dims);
  for (const Dim& dim : dims) check(dim.value() >= 0, Code::InvalidInput, "the shape {} has a negative dim", dims);
  return builder.constant(Tensor::filled(type, shapeOf(dims), value));
}

Value position(Builder& builder, const Dim& length) {
  if (!length.isConstant()) return builder.add(op::Position{max(length, 0)}, {});
  const Tensor indices(Type::Int64, {std::max<int64_t>(length.value(), 0)});
  for (int i = 0; i < indices.size(); i++) indices.as<int64_t>()[i] = i;
  return builder.constant(indices);
}

Value slice(Value x, int64_t axis, const Dim& start, const Dim& end, int64_t step) {
  check(step != 0, Code::InvalidModel, "a slice has a step of 0");
  const Dim& length = x.dim(axis);
  step = std::clamp<int64_t>(step, INT32_MIN, INT32_MAX);
  Dim first = max(fromStart(start.settled(), length), 0);
  Dim last = fromStart(end.settled(), length);
  // An end that is past the axis from the first frame on, such as the size of the whole tensor, means "to the end".
  if (length.isConstant() && last.grows() && min(last, length).settled() == length) last = length;
  if (length.isConstant() && last.grows() && step > 0) {
    // The head of a table, such as one of positions. A stream that outgrows the table fails as the whole run would.
    Dims dims(x.rank(), 1);
    dims[x.axis(axis)] = max(ceilDiv(last - first.value(), step), 0);
    const auto with = [&](Function f, Value a, int64_t b) {
      return a.builder->add(op::Map{f}, {a, a.builder->symbolic({b}, {1})});
    };
    const Value indices =
        with(Function::Add, with(Function::Mul, position(*x.builder, dims[x.axis(axis)]), step), first.value());
    return gatherAlong(x, axis, reshape(indices, dims));
  }
  first = min(first, step > 0 ? Dim(INT64_MAX / 2) : length - 1);
  const Dim distance = step > 0 ? min(last, length) - first : first - min(max(last, -1), length);
  Dim count = max(ceilDiv(distance, std::abs(step)), 0);
  // The head of a padded stream is always there, but it is still a stream, so its length must depend on T.
  if (count.isConstant() && !length.isConstant()) count = count * min(Dim::time(), 1);
  return add(op::Slice{x.axis(axis), count == 0 ? 0 : first, count, count == 1 ? 1 : step}, x);
}

Value select(Value x, int64_t axis, int64_t index) {
  if (!x.dim(axis).isConstant()) {
    Dims dims = x.dims();
    dims.erase(dims.begin() + x.axis(axis));
    return add(op::Reshape{std::move(dims)}, slice(x, axis, index, index == -1 ? INT64_MAX : checkedAdd(index, 1)));
  }
  const int64_t length = x.extent(axis);
  check(index >= -length && index < length, Code::InvalidInput, "index {} is out of range for an axis of {}", index,
        length);
  return squeeze(add(op::Slice{x.axis(axis), index < 0 ? index + length : index, 1}, x), {axis});
}

Value reverse(Value x, int64_t axis) { return slice(x, axis, -1, INT64_MIN, -1); }

Value concat(const Values& parts, int64_t axis) {
  check(!parts.empty(), Code::InvalidModel, "there is nothing to join");
  return parts[0].builder->add(op::Concat{parts[0].axis(axis)}, parts);
}

Value stack(const Values& parts, int64_t axis) {
  Values slices;
  for (const Value part : parts) slices.push_back(unsqueeze(part, {axis}));
  return concat(slices, axis);
}

Value updateBox(Value x, const Ints& starts, Value update) {
  check(x.rank() == update.rank() && x.rank() == sizeOf(starts), Code::InvalidInput, "{} cannot be put into {}",
        update.dims(), x.dims());
  for (int axis = 0; axis < x.rank(); axis++) {
    if (agree(x.dims()[axis], update.dims()[axis])) continue;
    const Dim start = starts[axis], end = start + update.dim(axis), rest = x.dim(axis) - end;
    check(starts[axis] >= 0 && rest.most() >= 0, Code::InvalidInput, "{} does not fit into {} at {}", update.dims(),
          x.dims(), starts);
    Values parts{slice(x, axis, 0, start), updateBox(slice(x, axis, start, end), starts, update)};
    if (!agree(rest, 0)) parts.push_back(slice(x, axis, end, INT64_MAX));
    return concat(parts, axis);
  }
  return update;
}

Value pad(Value x, int64_t axis, const Dim& before, const Dim& after, PadMode mode, double value) {
  return pad(x, op::Pad{x.axis(axis), before, after, mode, value});
}

Value pad(Value x, op::Pad padding) {
  const int axis = padding.axis;
  Dim &before = padding.before, &after = padding.after;
  before = before.settled();
  after = after.settled();
  if (before.least() < 0 || after.least() < 0) {
    const Dim kept = x.dims()[axis] + min(before, 0) + min(after, 0);
    const Dim whole = x.dims()[axis] + before + after;
    check(whole.most() >= 0, Code::InvalidInput, "the pads {} and {} crop more than all of {}", before, after,
          x.dims());
    if (kept.most() < 0) {
      // One side crops into the other's padding, and nothing else is left.
      padding.before = 0, padding.after = whole;
      return pad(add(op::Slice{axis, 0, 0}, x), padding);
    }
    x = add(op::Slice{axis, max(-before, 0).settled(), max(kept, 0)}, x);
    before = max(before, 0).settled();
    after = max(after, 0).settled();
  }
  if (before == 0 && after == 0) return x;
  if (padding.mode == PadMode::Edge) padding.shortest = 1;
  if (padding.mode == PadMode::Reflect) padding.shortest = 1 + std::max(before.at(0), after.at(0));
  const Dim& length = x.dims()[axis];
  check(length.most() >= static_cast<double>(padding.shortest), Code::InvalidInput,
        "padding by {} and {} needs at least {} elements, and has {}", before, after, padding.shortest, length);
  if (!length.isConstant() || !before.isConstant() || !after.isConstant()) return add(padding, x);

  // Padding time last lets a window read its queue directly.
  if (const auto* time = x.node().as<op::Pad>();
      time && time->mode == padding.mode && time->value == padding.value && !x.operand(0).node().as<op::Pad>())
    return add(*time, pad(x.operand(0), padding));
  return concat({border(x, padding, before.value(), false), x, border(x, padding, after.value(), true)}, axis);
}

Value window(Value x, int64_t axis, int64_t size, int64_t stride, int64_t dilation) {
  check(std::min({size, stride, dilation}) > 0 && std::max({size, stride, dilation}) <= INT32_MAX, Code::InvalidModel,
        "a window has size {}, stride {} and dilation {}, and each must be positive and fit 32 bits", size, stride,
        dilation);
  return add(op::Window{x.axis(axis), size, stride, dilation}, x);
}

}  // namespace pulsify
