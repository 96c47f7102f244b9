#include "engine/passes/sparsity.h"

#include "engine/compose/peephole.h"

namespace pulsify {
namespace {

/// Whether `x`, or a part of it, is what a ReLU gave. Pooling fills most of the zeros, so it is not followed.
bool isRectified(Value x, int& budget) {
  const Node& node = x.node();
  if (const auto* product = node.as<op::Contract>()) return product->low == 0 && product->residual != Residual::After;
  if (node.is(Function::Clamp)) return scalarOf(x.operand(1)) == 0;
  if (!node.isView() && !node.as<op::Pad>() && !node.as<op::Concat>()) return false;
  for (int i = 0; i < sizeOf(node.inputs) && --budget > 0; i++)
    if (isRectified(x.operand(i), budget)) return true;
  return false;
}

}  // namespace

std::optional<Value> noteSparsity(const Rewriter& rewriter, const Node& node) {
  if (!node.as<op::Contract>()) return {};
  const Values operands = rewriter.operandsOf(node);
  op::Contract product = *node.as<op::Contract>();
  int budget = 32;
  product.sparse = isRectified(operands[operands[0].constant() ? 1 : 0], budget);
  return rewriter.copy(node, product)[0];
}

}  // namespace pulsify
