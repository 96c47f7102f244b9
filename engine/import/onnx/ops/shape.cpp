// Operators that read shapes, or move elements as shapes alone decide.
#include <algorithm>

#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {
namespace {

/// A list that may depend on T, and was an attribute in early opsets.
Dims dimsAt(const Operation& node, int input, const char* attribute) {
  return node.has(attribute) ? dimsOf(node.integers(attribute)) : elementsOf(node[input]);
}

/// The `axes` of a node that takes one number for each, or else the first `count`.
Ints axesAt(const Operation& node, int input, int count) {
  Ints axes = node.integersOr("axes", input);
  if (axes.empty()) axes = axisRange(0, count);
  check(sizeOf(axes) == count, Code::InvalidInput, "it has {} amounts for the axes {}", count, axes);
  return axes;
}

Value shape(Operation& node) {
  const Dims& dims = node[0].dims();
  const int64_t rank = sizeOf(dims);
  const auto place = [&](int64_t axis) {
    return dims.begin() + std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const auto start = place(node.integer("start", 0));
  const Dims part(start, std::max(start, place(node.integer("end", rank))));
  return node.builder().symbolic(part, {sizeOf(part)});
}

Value reshapeTo(Operation& node) {
  Dims dims = dimsAt(node, 1, "shape");
  for (int axis = 0; axis < sizeOf(dims) && !node.flag("allowzero"); axis++) {
    if (dims[axis] == 0) dims[axis] = node[0].dim(axis);
  }
  return reshape(node[0], dims);
}

Value flattenAt(Operation& node) {
  const Value x = node[0];
  const int64_t given = node.integer("axis", 1);
  const int axis = given == x.rank() ? x.rank() : x.axis(given);
  const std::span<const Dim> dims = x.dims();
  return reshape(x, {volumeOf(dims.first(axis)), volumeOf(dims.subspan(axis))});
}

Value squeezeAxes(Operation& node) {
  Ints axes = node.integersOr("axes", 1);
  if (!axes.empty()) return squeeze(node[0], axes);
  for (int axis = 0; axis < node[0].rank(); axis++) {
    if (node[0].dim(axis) == 1) axes.push_back(axis);
  }
  return squeeze(node[0], axes);
}

Value transposeAxes(Operation& node) {
  const Value x = node[0];
  Axes order;
  for (const int64_t axis : node.integers("perm")) order.push_back(x.axis(axis));
  for (int axis = x.rank() - 1; axis >= 0 && node.integers("perm").empty(); axis--) order.push_back(axis);
  return transpose(x, order);
}

Value split(Operation& node) {
  const Value x = node[0];
  const int axis = x.axis(node.integer("axis", 0)), count = node.outputCount();
  const Dim& length = x.dim(axis);
  const bool isListed = node.has(1) || node.has("split");
  const Dims sizes = isListed ? dimsAt(node, 1, "split") : Dims(count, ceilDiv(length, count));
  require(sizeOf(sizes) == count, "it has {} outputs for the sizes {}", count, sizes);
  Dim start;
  for (int i = 0; i < count; i++) {
    check(sizes[i].most() >= 0, Code::InvalidInput, "it cannot split into the sizes {}", sizes);
    if (node.wants(i)) node.give(i, slice(x, axis, start, start + sizes[i]));
    start = start + sizes[i];
  }
  check(!isListed || meet(start, length), Code::InvalidInput, "the sizes {} do not add up to {}", sizes, length);
  return {};
}

Value sliceAxes(Operation& node) {
  Value x = node[0];
  const Dims starts = dimsAt(node, 1, "starts"), ends = dimsAt(node, 2, "ends");
  const Ints axes = axesAt(node, 3, sizeOf(starts));
  const Ints steps = node.has(4) ? valueOf(node[4]).integers() : Ints(starts.size(), 1);
  check(ends.size() == starts.size() && steps.size() == starts.size(), Code::InvalidInput,
        "the starts {}, ends {} and steps {} differ in length", starts, ends, steps);
  for (int i = 0; i < sizeOf(axes); i++) x = slice(x, axes[i], starts[i], ends[i], steps[i]);
  return x;
}

/// Wraps, or reflects as often as it takes, by a gather.
Value padCyclically(Value x, int64_t axis, int64_t before, int64_t after, bool reflects) {
  const int64_t size = x.extent(axis), period = reflects ? std::max<int64_t>(2 * size - 2, 1) : size;
  Builder& builder = *x.builder;
  const Value places = position(builder, Dim(size) + before + after) - scalarOf(builder, before);
  const Value phase = map(Function::Mod, {places, scalarOf(builder, period)});
  return gather(x, axis, reflects ? map(Function::Min, {phase, period - phase}) : phase);
}

Value padAxes(Operation& node) {
  constexpr int kWrap = 3;
  Value x = node[0];
  const Dims pads = dimsAt(node, 1, node.opset() < 2 ? "paddings" : "pads");
  const Ints axes = node.has(3) ? valueOf(node[3]).integers() : axisRange(0, x.rank());
  check(pads.size() == 2 * axes.size(), Code::InvalidInput, "the pads {} do not fit the axes {}", pads, axes);
  const int mode = node.choice("mode", "constant edge reflect wrap");
  const bool hasValue = node.has(2) && volumeOf(node[2].dims()) != 0;
  const double value = hasValue ? node.realAt(2) : node.real("value", 0);
  for (int i = 0; i < sizeOf(axes); i++) {
    const Dim &before = pads[i], &after = pads[i + axes.size()];
    if (before == 0 && after == 0) continue;
    const bool isLongReflection = static_cast<PadMode>(mode) == PadMode::Reflect && x.dim(axes[i]).isConstant() &&
                                  max(before, after).value() >= x.extent(axes[i]);
    if (mode == kWrap || isLongReflection) {
      x = pad(x, axes[i], min(before, 0), min(after, 0));
      x = padCyclically(x, axes[i], max(before, 0).value(), max(after, 0).value(), isLongReflection);
    } else {
      x = pad(x, axes[i], before, after, static_cast<PadMode>(mode), value);
    }
  }
  return x;
}

Value centerCropPad(Operation& node) {
  Value x = node[0];
  const Dims sizes = elementsOf(node[1]);
  const Ints axes = axesAt(node, 2, sizeOf(sizes));
  for (int i = 0; i < sizeOf(axes); i++) {
    const int64_t extra = (sizes[i] - x.dim(axes[i])).value();
    x = pad(x, axes[i], extra / 2, extra - extra / 2);
  }
  return x;
}

int64_t blockSize(const Operation& node) {
  require(node.integer("blocksize") > 0, "its blocksize must be positive");
  return node.integer("blocksize");
}

Value depthToSpace(Operation& node) {
  const int64_t size = blockSize(node);
  const Value x = node.ranked(0, 4);
  const Value blocks = node.choice("mode", "DCR CRD")
                           ? transpose(unflatten(x, 1, {-1, size, size}), {0, 1, 4, 2, 5, 3})
                           : transpose(unflatten(x, 1, {size, size, -1}), {0, 3, 4, 1, 5, 2});
  return flatten(flatten(blocks, 4, 6), 2, 4);
}

Value spaceToDepth(Operation& node) {
  const int64_t size = blockSize(node);
  const Value blocks = unflatten(unflatten(node.ranked(0, 4), 3, {-1, size}), 2, {-1, size});
  return flatten(transpose(blocks, node.choice("mode", "DCR CRD") ? Axes{0, 1, 3, 5, 2, 4} : Axes{0, 3, 5, 1, 2, 4}), 1,
                 4);
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"CenterCropPad", centerCropPad, BesideTime},
    {"Concat", [](Operation& node) { return concat(node.operands(), node.integer("axis", 1)); }, AlongTime},
    {"DepthToSpace", depthToSpace, AlongTime},
    {"Expand", [](Operation& node) { return broadcast(node[0], elementsOf(node[1])); }, Always},
    {"Flatten", flattenAt, AlongTime},
    {"Identity", [](Operation& node) { return node.giveAll(node.items()); }, Always},
    {"Pad", padAxes, AlongTime},
    {"Reshape", reshapeTo, AlongTime},
    {"Shape", shape, Always},
    {"Size", [](Operation& node) { return scalarOf(node.builder(), volumeOf(node[0].dims())); }, Always},
    {"Slice", sliceAxes, AlongTime},
    {"SpaceToDepth", spaceToDepth, AlongTime},
    {"Split", split, BesideTime},
    {"Squeeze", squeezeAxes, Always},
    {"Tile", [](Operation& node) { return tile(node[0], elementsOf(node[1])); }, BesideTime},
    {"Transpose", transposeAxes, Always},
    {"Unsqueeze", [](Operation& node) { return unsqueeze(node[0], node.integersOr("axes", 1)); }, Always},
};

}  // namespace

Operators shapeOperators() { return kOperators; }

}  // namespace pulsify::onnx
