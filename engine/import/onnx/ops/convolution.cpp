// Convolutions and pools.
#include "engine/compose/convolution.h"

#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {
namespace {

enum class AutoPad : uint8_t { NotSet, Valid, SameUpper, SameLower };

AutoPad autoPadOf(const Operation& node) {
  return static_cast<AutoPad>(node.choice("auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER"));
}

/// With the padding that the node lists.
Sweeps listedSweeps(const Operation& node, const Ints& sizes) {
  const int count = sizeOf(sizes);
  const Ints strides = node.integers("strides", count, 1), dilations = node.integers("dilations", count, 1);
  const Ints pads = autoPadOf(node) == AutoPad::NotSet ? node.integers("pads", 2 * count, 0) : Ints(2 * count);
  Sweeps sweeps;
  for (int i = 0; i < count; i++) {
    sweeps.push_back({sizes[i], strides[i], dilations[i], pads[i], pads[count + i]});
    sweeps.back().span();
  }
  return sweeps;
}

Sweeps sweepsOver(const Operation& node, Value x, const Ints& sizes) {
  check(x.rank() == sizeOf(sizes) + 2, Code::InvalidInput, "a kernel of {} does not fit an input of dims {}", sizes,
        x.dims());
  Sweeps sweeps = listedSweeps(node, sizes);
  for (int i = 0; i < sizeOf(sweeps) && autoPadOf(node) >= AutoPad::SameUpper; i++) {
    sweeps[i].padSame(x.dim(i + 2), autoPadOf(node) == AutoPad::SameLower);
  }
  return sweeps;
}

Ints tapsOf(Value weights) {
  require(weights.rank() > 2, "weights of dims {} have no kernel", weights.dims());
  return shapeOf(Dims(weights.dims().begin() + 2, weights.dims().end()));
}

Sweeps poolSweeps(const Operation& node, Value x) { return sweepsOver(node, x, node.integers("kernel_shape")); }

bool ceilMode(const Operation& node) { return node.flag("ceil_mode") && autoPadOf(node) < AutoPad::SameUpper; }

}  // namespace

Value conv(const Operation& node, Value x, Value weights, std::optional<Value> bias) {
  return convolve(x, weights, bias, sweepsOver(node, x, tapsOf(weights)), node.integer("group", 1));
}

Value averagePool(const Operation& node, Value x) {
  return averagePool(x, poolSweeps(node, x), node.flag("count_include_pad"), ceilMode(node));
}

namespace {

/// The length that a sweep spreads `count` placements over, before it is cropped.
Dim spreadOf(const Sweep& sweep, const Dim& count) { return (count - 1) * sweep.stride + sweep.span(); }

Value convTranspose(Operation& node) {
  const Value x = node[0];
  Sweeps sweeps = listedSweeps(node, tapsOf(node[1]));
  const int count = sizeOf(sweeps);
  const Ints extra = node.integers("output_padding", count, 0);
  const Ints& shape = node.integers("output_shape");
  require(shape.empty() || sizeOf(shape) >= count, "the output_shape {} is too short", shape);
  for (int i = 0; i < count; i++) {
    Sweep& sweep = sweeps[i];
    if (!shape.empty() || autoPadOf(node) >= AutoPad::SameUpper) {
      const Dim wanted = shape.empty() ? x.dim(i + 2) * sweep.stride : shape[shape.size() - count + i];
      const Dim excess = spreadOf(sweep, x.dim(i + 2)) + extra[i] - wanted, total = max(excess, 0);
      sweep.before = autoPadOf(node) == AutoPad::SameUpper ? floorDiv(total, 2) : ceilDiv(total, 2);
      sweep.after = (shape.empty() ? total : excess) - sweep.before;
    }
    sweep.after = sweep.after - extra[i];
  }
  return convolveTransposed(x, node[1], node.optional(2), sweeps, node.integer("group", 1));
}

/// Where in `x` each element of `pooled` came from.
Value placesOfMaxima(Value x, Value pooled, Sweeps sweeps, bool columnMajor) {
  Builder& builder = *x.builder;
  const int rank = x.rank();
  Value places = scalarOf(builder, 0);
  for (int i = 0; i < rank; i++) {
    const int axis = columnMajor && i >= 2 ? rank + 1 - i : i;
    places = places * x.extent(axis) + indexAlong(x, axis);
    if (i >= 2) sweeps[i - 2].after = spreadOf(sweeps[i - 2], pooled.dim(i)) - sweeps[i - 2].before - x.dim(i);
  }
  const auto taps = [&](Value of, double padding) { return flatten(windows(of, sweeps, padding), rank, 2 * rank - 2); };
  const Value best =
      reduce(Reduction::ArgMax, taps(cast(x, Type::Float64), -std::numeric_limits<double>::infinity()), {-1});
  return squeeze(gatherAlong(taps(places, -1), -1, best), {-1});
}

Value maxPool(Operation& node) {
  const Sweeps sweeps = poolSweeps(node, node[0]);
  const Value pooled = pool(Reduction::Max, node[0], sweeps, ceilMode(node));
  if (node.wants(1)) node.give(1, placesOfMaxima(node[0], pooled, sweeps, node.flag("storage_order")));
  return pooled;
}

Value maxUnpool(Operation& node) {
  const Value x = node[0];
  const Sweeps sweeps = poolSweeps(node, x);
  Dims dims = x.dims();
  for (int i = 0; i < sizeOf(sweeps); i++)
    dims[i + 2] = spreadOf(sweeps[i], dims[i + 2]) - sweeps[i].before - sweeps[i].after;
  if (node.has(2)) dims = elementsOf(node[2]);
  check(sizeOf(dims) == x.rank(), Code::InvalidInput, "it cannot unpool dims {} to {}", x.dims(), dims);
  const Value zeros = filled(node.builder(), x.type(), {volumeOf(dims)}, 0);
  return reshape(scatterAlong(zeros, 0, reshape(node[1], {-1}), reshape(x, {-1})), dims);
}

Value lpPool(Operation& node) {
  const bool isGlobal = node.variant<bool>();
  const double p = node.integer("p", 2);
  const Value x = node[0], powers = map(Function::Pow, {map(Function::Abs, {x}), scalarLike(x, p)});
  const Value sums = isGlobal ? reduce(Reduction::Sum, powers, axisRange(2, x.rank()))
                              : pool(Reduction::Sum, powers, poolSweeps(node, x), ceilMode(node));
  return map(Function::Pow, {sums, scalarLike(x, 1 / p)});
}

Value globalPool(Operation& node) { return reduce(node.variant<Reduction>(), node[0], axisRange(2, node[0].rank())); }

Value columnsToImage(Operation& node) {
  const Dims image = elementsOf(node[1]);
  const Ints block = valueOf(node[2]).integers();
  check(image.size() == block.size(), Code::InvalidInput, "blocks of {} do not fit an image of {}", block, image);
  const Sweeps sweeps = listedSweeps(node, block);
  Dims counts, taps{-1};
  for (const Sweep& sweep : sweeps) {
    counts.push_back(floorDiv(image[counts.size()] + sweep.before + sweep.after - sweep.span(), sweep.stride) + 1);
    taps.push_back(sweep.size);
  }
  // [batch, channels, taps..., placements...]; each turn spreads the first axis of taps along its placements.
  Value x = unflatten(unflatten(node.ranked(0, 3), 2, counts), 1, taps);
  for (int i = 0; i < sizeOf(sweeps); i++) {
    const Sweep& sweep = sweeps[i];
    const int axis = sizeOf(sweeps) + 1;
    const Value spaced = pad(unsqueeze(moveAxis(x, 2, -1), {-1}), -1, 0, sweep.dilation - 1);
    x = overlapAdd(slice(flatten(spaced, x.rank() - 1, x.rank() + 1), -1, 0, sweep.span()), axis, sweep.stride);
    x = pad(x, axis, -sweep.before, image[i] + sweep.before - x.dim(axis));
  }
  return x;
}

Value causalConv(Operation& node) {
  const Value x = node.ranked(0, 3), weights = node.ranked(1, 3);
  const Sweep sweep{weights.extent(2), 1, node.integer("dilation", 1)};
  const int64_t history = sweep.span() - 1;
  require(!node.has(3) || node[3].dim(-1) == history, "its state must hold {} samples", history);
  const Value all = node.has(3) ? concat({node[3], x}, 2) : pad(x, 2, history, 0);
  if (node.wants(1)) node.give(1, slice(all, 2, x.dim(2), all.dim(2)));
  if (x.dim(2) == 0) return x;
  const Value y = convolve(all, weights, node.optional(2), {sweep}, x.extent(1));
  return node.choice("activation", "none silu swish") ? map(Function::Gate, {y, y}) : y;
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"AveragePool", [](Operation& node) { return averagePool(node, node[0]); }, AlongTime},
    {"CausalConvWithState", causalConv, AlongTime},
    {"Col2Im", columnsToImage, AlongTime},
    {"Conv", [](Operation& node) { return conv(node, node[0], node[1], node.optional(2)); }, AlongTime},
    {"ConvTranspose", convTranspose, AlongTime},
    {"GlobalAveragePool", globalPool, BesideTime, Reduction::Mean},
    {"GlobalLpPool", lpPool, BesideTime, true},
    {"GlobalMaxPool", globalPool, BesideTime, Reduction::Max},
    {"LpPool", lpPool, AlongTime, false},
    {"MaxPool", maxPool, AlongTime},
    {"MaxUnpool", maxUnpool, Never},
};

}  // namespace

Operators convolutionOperators() { return kOperators; }

}  // namespace pulsify::onnx
