#include "engine/passes/upstream.h"

#include "engine/compose/shape.h"
#include "engine/graph/regroup.h"

namespace pulsify {

std::optional<Value> beforeReshape(Value other, const Dims& from, const Dims& to) {
  const auto groups = regroup(from, to);
  if (!groups) return {};
  Dims whole = other.dims(), dims(from.size(), 1);
  for (const AxisGroup& group : *groups) {
    if (volumeOf(permuted(other.dims(), group.to)) == 1) continue;
    for (const int axis : group.to) whole[axis] = to[axis];
    for (const int axis : group.from) dims[axis] = from[axis];
  }
  if (whole != other.dims() && (!other.constant() || timeAxisOf(whole) >= 0)) return {};
  return reshape(broadcast(other, whole), dims);
}

bool endsInProduct(const Rewriter& rewriter, Value x) {
  for (int depth = 0; depth < 16 && rewriter.isSole(x); depth++, x = x.operand(0)) {
    if (x.node().as<op::Contract>()) return true;
    if (!x.node().as<op::Transpose>() && !x.node().as<op::Reshape>() && !x.node().as<op::Slice>()) break;
  }
  return false;
}

}  // namespace pulsify
