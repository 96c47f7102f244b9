#include "engine/ops/levels.h"

#include <algorithm>
#include <cmath>

namespace pulsify {
namespace {

constexpr Levels kAny{0, -INFINITY, INFINITY};

bool isZero(const Levels& x) { return x.least == 0 && x.most == 0; }
double commonStep(const Levels& a, const Levels& b) {
  return isZero(a) ? b.step : isZero(b) || a.step == b.step ? a.step : 0;
}

Levels ofConstant(const Tensor& tensor) {
  if (tensor.size() == 0 || std::isnan(tensor.real(0))) return kAny;
  const double value = tensor.real(0);
  for (int i = 1; i < tensor.size(); i++)
    if (tensor.real(i) != value) return kAny;
  return {value == std::floor(value) ? 1.0 : 0.0, value, value};
}

class Follower {
 public:
  explicit Follower(const Graph& graph) : graph_(graph) {}

  Levels follow(Wire wire) {
    const Node& node = graph_.producer(wire);
    if (const Tensor* tensor = graph_.constant(wire)) return ofConstant(*tensor);
    if (const Type type = graph_.fact(wire).type; type == Type::Uint8 || type == Type::Int8)
      return type == Type::Uint8 ? Levels{1, 0, 255} : Levels{1, -128, 127};
    if (--budget_ < 0 || graph_.fact(wire).type != Type::Float32) return kAny;
    if (node.isView()) return follow(node.inputs[0]);
    if (const auto* map = node.as<op::Map>()) return ofMap(map->function, node.inputs);
    if (const auto* product = node.as<op::Contract>(); product && product->residual != Residual::After)
      return {0, product->low, product->high};
    if (!node.as<op::Concat>()) return kAny;
    Levels all{0, 0, 0};
    for (const Wire part : node.inputs) {
      const Levels x = follow(part);
      all = {commonStep(all, x), std::min(all.least, x.least), std::max(all.most, x.most)};
    }
    return all;
  }

 private:
  Levels ofMap(Function function, const Wires& operands) {
    using enum Function;
    if (function == Cast) return follow(operands[0]);
    if (function == Clamp) {
      const Levels low = follow(operands[1]), high = follow(operands[2]);
      return {0, std::min(low.least, high.least), high.most};
    }
    if (function != Round && function != Add && function != Sub && function != Mul) return kAny;
    const Levels a = follow(operands[0]);
    if (function == Round) return {1, std::floor(a.least), std::ceil(a.most)};
    const Levels b = follow(operands[1]);
    if (function == Add) return {commonStep(a, b), a.least + b.least, a.most + b.most};
    if (function == Sub) return {commonStep(a, b), a.least - b.most, a.most - b.least};
    return b.least == b.most && b.most > 0 ? Levels{a.step * b.most, a.least * b.most, a.most * b.most} : kAny;
  }

  const Graph& graph_;
  int budget_ = 48;
};

}  // namespace

Levels levelsOf(const Graph& graph, Wire wire) { return Follower(graph).follow(wire); }

}  // namespace pulsify
