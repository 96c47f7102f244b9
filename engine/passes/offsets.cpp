#include "engine/passes/offsets.h"

#include <algorithm>
#include <cmath>

#include "engine/compose/affine.h"
#include "engine/compose/shape.h"
#include "engine/ops/ops.h"

namespace pulsify {
namespace {

/// The volumes before, between and after two time axes.
Dims volumesAround(const Dims& dims, const Axes& time) {
  const std::span all(dims);
  return {volumeOf(all.first(time[0])), volumeOf(all.subspan(time[0] + 1, time[1] - time[0] - 1)),
          volumeOf(all.subspan(time[1] + 1))};
}

std::optional<Square> beforeReshape(Square x) {
  const Value operand = x.value.operand(0);
  const Axes from = timeAxesOf(operand.dims()), to = timeAxesOf(x.value.dims());
  if (from.size() != 2 || volumesAround(operand.dims(), from) != volumesAround(x.value.dims(), to)) return {};
  if (!agree(operand.dims()[from[0]], x.value.dims()[to[0]])) return {};
  return x.query < x.key ? Square{operand, from[0], from[1]} : Square{operand, from[1], from[0]};
}

std::optional<Affine> affineOf(Value x) { return affineOf(x.builder->graph(), x.wire); }

std::optional<Line> asLine(Affine affine, Square x) {
  const Line line{affine.offset, std::exchange(affine.slopes[x.key], 0)};
  affine.slopes[x.query] += line.slope;
  const bool holds = std::isfinite(line.slope) && std::ranges::all_of(affine.slopes, [](double s) { return s == 0; });
  return holds ? std::optional(line) : std::nullopt;
}

/// The axis of a Gather that takes the elements 0, 1, 2, ..., which is how the head of a table is read.
std::optional<int> headAxisOf(Value x) {
  const auto* gather = x.node().as<op::Gather>();
  std::optional<Affine> indices = gather ? affineOf(x.operand(1)) : std::nullopt;
  if (!indices || indices->offset != 0 || std::exchange(indices->slopes[gather->axis], 0) != 1) return {};
  return std::ranges::max(indices->slopes) == 0 ? std::optional(gather->axis) : std::nullopt;
}

}  // namespace

std::optional<Square> Square::operand(int index) const {
  const Node& node = value.node();
  const Square same{value.operand(index), query, key};
  if (node.as<op::Reshape>()) return beforeReshape(*this);
  if (const auto* turn = node.as<op::Transpose>()) return Square{same.value, turn->order[query], turn->order[key]};
  if (node.outputCount > 1 || node.as<op::Window>() || same.value.rank() != value.rank()) return {};
  const auto carries = [&](int axis) {
    return carriesAxis(value.builder->graph(), node, index, axis) || (node.as<op::Gather>() && !same.hasTime(axis));
  };
  const int timeAxes = int{same.hasTime(query)} + int{same.hasTime(key)};
  const bool holds = carries(query) && (carries(key) || node.as<op::Softmax>());
  return holds && sizeOf(timeAxesOf(same.value.dims())) == timeAxes ? std::optional(same) : std::nullopt;
}

std::optional<Line> lineOf(Square x) {
  const std::optional<Affine> affine = affineOf(x.value);
  return affine ? asLine(*affine, x) : std::nullopt;
}

std::optional<Line> comparedLineOf(Square x) {
  const auto* map = x.value.node().as<op::Map>();
  if (!map || !isComparison(map->function)) return {};
  std::optional<Affine> a = affineOf(x.value.operand(0));
  const std::optional<Affine> b = affineOf(x.value.operand(1));
  if (!a || !b) return {};
  a->offset -= b->offset;
  for (int axis = 0; axis < x.value.rank(); axis++) a->slopes[axis] -= b->slopes[axis];
  return asLine(*a, x);
}

std::optional<Tensor> diagonalsOf(Square x) {
  if (!x.isWhole() || !headAxisOf(x.value) || !headAxisOf(x.value.operand(0))) return {};
  const Value buffer = x.value.operand(0).operand(0);
  if (!buffer.constant() || buffer.extent(x.query) != buffer.extent(x.key)) return {};

  // Constants fold, so these formulas compute. Each diagonal has one value if moving along it changes nothing.
  Builder builder;
  const Value all = builder.constant(*buffer.constant());
  const auto corner = [&](int64_t start, int64_t end) {
    return slice(slice(all, x.query, start, end), x.key, start, end);
  };
  if (*corner(0, -1).constant() != *corner(1, INT64_MAX).constant()) return {};
  Axes swapped = axesBetween(0, all.rank());
  std::swap(swapped[x.query], swapped[x.key]);
  const Value behind = transpose(slice(slice(all, x.key, 0, 1), x.query, -1, 0, -1), swapped);
  return *concat({behind, slice(all, x.query, 0, 1)}, x.key).constant();
}

}  // namespace pulsify
