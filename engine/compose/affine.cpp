#include "engine/compose/affine.h"

#include <algorithm>
#include <cmath>

#include "engine/graph/regroup.h"

namespace pulsify {
namespace {

using Found = std::optional<Affine>;

bool isFlat(const Affine& x) {
  return std::ranges::all_of(x.slopes, [](double slope) { return slope == 0; });
}
bool isWhole(double value) { return value == std::floor(value); }

Affine combined(Affine a, double scale, const Affine& b, double otherScale) {
  a.offset = a.offset * scale + b.offset * otherScale;
  for (size_t i = 0; i < a.slopes.size(); i++) a.slopes[i] = a.slopes[i] * scale + b.slopes[i] * otherScale;
  return a;
}

Found ofConstant(const Tensor& tensor) {
  if (tensor.size() == 0) return {};
  Affine affine{tensor.real(0), std::vector<double>(tensor.rank())};
  // Each axis must repeat the block of the axes inside it, moved by its slope.
  for (int axis = tensor.rank() - 1, block = 1; axis >= 0; block *= static_cast<int>(tensor.shape()[axis--])) {
    if (tensor.shape()[axis] == 1) continue;
    affine.slopes[axis] = tensor.real(block) - affine.offset;
    for (int i = block; i < block * tensor.shape()[axis]; i++)
      if (tensor.real(i) - tensor.real(i - block) != affine.slopes[axis]) return {};
  }
  return affine;
}

Found ofReshape(const Affine& x, const Dims& from, const Dims& to) {
  Affine affine{x.offset, std::vector<double>(to.size())};
  const auto groups = regroup(from, to);
  if (!groups) return {};
  for (const AxisGroup& group : *groups) {
    if (group.from.size() > 1) return {};
    double slope = x.slopes[group.from[0]];
    for (size_t i = group.to.size(); i-- > 0;) {
      affine.slopes[group.to[i]] = slope;
      if (i && !to[group.to[i]].isConstant()) return {};
      if (i) slope *= static_cast<double>(to[group.to[i]].value());
    }
  }
  return affine;
}

Found ofMap(const op::Map& map, const std::vector<Affine>& x) {
  switch (map.function) {
    case Function::Cast: {
      const bool whole = isWhole(x[0].offset) && std::ranges::all_of(x[0].slopes, isWhole);
      return isFloat(map.to) || (whole && bytesOf(map.to) >= 4) ? Found(x[0]) : std::nullopt;
    }
    case Function::Add: return combined(x[0], 1, x[1], 1);
    case Function::Sub: return combined(x[0], 1, x[1], -1);
    case Function::Mul:
      if (isFlat(x[0])) return combined(x[0], 0, x[1], x[0].offset);
      return isFlat(x[1]) ? Found(combined(x[0], x[1].offset, x[1], 0)) : std::nullopt;
    default: return {};
  }
}

Found follow(const Graph& graph, Wire wire, int& budget) {
  const Node& node = graph.producer(wire);
  if (const Tensor* tensor = graph.constant(wire)) return ofConstant(*tensor);
  if (node.as<op::Position>()) return Affine{0, {1}};
  if (--budget < 0 || !(node.isView() || node.as<op::Map>())) return {};
  std::vector<Affine> operands;
  for (const Wire input : node.inputs) {
    Found operand = follow(graph, input, budget);
    if (!operand) return {};
    operands.push_back(*std::move(operand));
  }
  Affine& x = operands[0];
  if (const auto* map = node.as<op::Map>()) return ofMap(*map, operands);
  if (const auto* reshape = node.as<op::Reshape>()) return ofReshape(x, graph.dims(node.inputs[0]), reshape->dims);
  if (const auto* transpose = node.as<op::Transpose>()) return Affine{x.offset, permuted(x.slopes, transpose->order)};
  if (const auto* slice = node.as<op::Slice>(); slice && slice->start.isConstant()) {
    x.offset += x.slopes[slice->axis] * static_cast<double>(slice->start.value());
    x.slopes[slice->axis] *= slice->length == 1 ? 0 : static_cast<double>(slice->step);
    return x;
  }
  return node.as<op::Broadcast>() ? Found(x) : std::nullopt;
}

}  // namespace

Found affineOf(const Graph& graph, Wire wire) {
  int budget = 64;
  return follow(graph, wire, budget);
}

}  // namespace pulsify
