// Elementwise operators, reductions and matrix products.
#include <algorithm>
#include <cmath>

#include "engine/import/tensorflow/operation.h"

namespace pulsify::tensorflow {
namespace {

using enum Function;

Value apply(Function function, Value x) { return map(function, {x}); }
Value apply(Function function, Value a, Value b) { return map(function, {a, b}); }
Value isZero(Value x) { return equal(x, scalarLike(x, 0)); }

/// The function that lies as far after `first` as the node's operator does in its row.
Function functionFrom(Function first, const Operation& op) {
  return static_cast<Function>(static_cast<int>(first) + op.variant());
}

Value castTo(Operation& op) {
  const int64_t type = op.node.integer("DstT");
  if (!isComplex(type)) return computedAs(op[0], typeOf(type));
  return giveComplex(op, cast(op[0], Type::Float32), op.builder.scalar(Type::Float32, 0));
}

Value floorDivide(Operation& op) {
  if (isFloat(op[0].type())) return apply(Floor, op[0] / op[1]);
  return (op[0] - apply(Mod, op[0], op[1])) / op[1];
}

Value addAll(Operation& op) {
  Value sum = op[0];
  for (int i = 1; i < op.inputCount(); i++) sum = sum + op[i];
  return sum;
}

/// A condition with one axis picks whole rows.
Value selectRows(Operation& op) {
  return where(op[0].rank() == 1 && op[1].rank() > 1 ? along(op[0], 0, op[1].rank()) : op[0], op[1], op[2]);
}

Value biasAdd(Operation& op) {
  const int rank = op[0].rank();
  return op[0] + along(op.ranked(1, 1), op[0].axis(op.channelsFirst() ? 1 : -1), rank);
}

/// Rounds to the levels of an integer type, over a range that is moved so that zero is one of them.
Value fakeQuantize(Operation& op) {
  const bool hasOperands = op.variant() == 0;
  const float low = hasOperands ? op.realAt(1) : op.node.real("min", -6);
  const float high = hasOperands ? op.realAt(2) : op.node.real("max", 6);
  const int64_t bits = op.node.integer("num_bits", 8);
  require(bits >= 2 && bits <= 16 && low <= high, "it cannot quantise {} to {} with {} bits", low, high, bits);
  if (low == high) return op[0] * 0;
  const auto steps = static_cast<float>((1 << bits) - 1 - op.node.flag("narrow_range"));
  const float scale = (high - low) / steps;
  const float zero = std::round(std::clamp(-low / scale, 0.0f, steps));
  const Value clamped = clamp(op[0], -zero * scale, (steps - zero) * scale);
  return apply(Floor, clamped * (1 / scale) + 0.5) * scale;
}

Value reduceAxes(Reduction reduction, Value x, const Operation& op) {
  return reduce(reduction, x, op.integersAt(1), op.node.flag("keep_dims"));
}

Value allOrAny(Operation& op) {
  const Value extreme = reduceAxes(op.variant() ? Reduction::Max : Reduction::Min, cast(op[0], Type::Uint8), op);
  return cast(extreme, Type::Bool);
}

Value argExtreme(Operation& op) {
  const Value index = reduce(op.variant() ? Reduction::ArgMax : Reduction::ArgMin, op[0], {op.integerAt(1)}, false);
  return op.node.find("output_type") ? cast(index, typeOf(op.node.integer("output_type"))) : index;
}

Value cumulate(Operation& op) {
  return cumulative(op.variant() ? Reduction::Product : Reduction::Sum, op[0], op.integerAt(1),
                    op.node.flag("exclusive"), op.node.flag("reverse"));
}

Value topK(Operation& op) {
  const Value indices = topIndices(op[0], -1, op.integerAt(1));
  op.give(gatherAlong(op[0], -1, indices));
  return op.give(cast(indices, Type::Int32));
}

Value multiplyMatrices(Operation& op) {
  const auto operand = [&](int input, const char* transposed, const char* adjoint) {
    return op.node.flag(transposed) || op.node.flag(adjoint) ? moveAxis(op[input], -1, -2) : op[input];
  };
  const Value a = operand(0, "transpose_a", "adj_x"), b = operand(1, "transpose_b", "adj_y");

  // A recurrent cell multiplies its input and its state, joined. Apart, the input's share need not wait for the state.
  const auto* joined = a.node().as<op::Concat>();
  const bool isCell = a.builder != &op.builder && joined && joined->axis == 1 && a.node().inputs.size() == 2;
  if (!isCell || a.rank() != 2 || b.rank() != 2 || !b.constant()) return matMul(a, b);
  const Dim split = a.operand(0).dim(1);
  return matMul(a.operand(0), slice(b, 0, 0, split)) + matMul(a.operand(1), slice(b, 0, split, b.dim(0)));
}

constexpr Operator kOperators[] = {
    // These two rows are in the order of Function, and the one for reductions in that of Reduction.
    {"Abs Floor Ceil Round Sqrt Exp Log Expm1 Log1p Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh "
     "Sigmoid Softplus Erf",
     [](Operation& op) { return apply(functionFrom(Abs, op), op[0]); }},
    {"Add Sub Mul Div FloorMod Mod Pow Minimum Maximum",
     [](Operation& op) { return apply(functionFrom(Add, op), op[0], op[1]); }},
    {"Sum Mean Prod Min Max",
     [](Operation& op) { return reduceAxes(static_cast<Reduction>(op.variant()), op[0], op); }},

    {"Cast", castTo},
    {"Neg", [](Operation& op) { return -op[0]; }},
    {"Sign", [](Operation& op) { return sign(op[0]); }},
    {"Rint", [](Operation& op) { return apply(Round, op[0]); }},
    {"Square", [](Operation& op) { return op[0] * op[0]; }},
    {"Rsqrt", [](Operation& op) { return 1 / apply(Sqrt, op[0]); }},
    {"Reciprocal Inv", [](Operation& op) { return 1 / op[0]; }},
    {"Erfc", [](Operation& op) { return 1 - apply(Erf, op[0]); }},
    {"Relu", [](Operation& op) { return relu(op[0]); }},
    {"Relu6", [](Operation& op) { return clamp(op[0], 0, 6); }},
    {"LeakyRelu", [](Operation& op) { return apply(Leaky, op[0], scalarLike(op[0], op.node.real("alpha", 0.2))); }},
    {"Elu", [](Operation& op) { return apply(Elu, op[0], scalarLike(op[0], 1)); }},
    {"Selu", [](Operation& op) { return selu(op[0]); }},
    {"Softsign", [](Operation& op) { return softsign(op[0]); }},
    {"FakeQuantWithMinMaxVars FakeQuantWithMinMaxArgs", fakeQuantize},

    {"AddV2 AddN", addAll},
    {"BiasAdd BiasAddV1", biasAdd},
    {"RealDiv", [](Operation& op) { return op[0] / op[1]; }},
    {"FloorDiv", floorDivide},
    {"DivNoNan", [](Operation& op) { return where(isZero(op[1]), scalarLike(op[0], 0), op[0] / op[1]); }},
    {"TruncateMod", [](Operation& op) { return apply(Rem, op[0], op[1]); }},
    {"SquaredDifference", [](Operation& op) { return (op[0] - op[1]) * (op[0] - op[1]); }},
    {"ClipByValue", [](Operation& op) { return map(Clamp, op.operands(3)); }},

    {"Equal Less LessEqual", [](Operation& op) { return apply(functionFrom(Equal, op), op[0], op[1]); }},
    {"Greater GreaterEqual", [](Operation& op) { return apply(functionFrom(Less, op), op[1], op[0]); }},
    {"NotEqual", [](Operation& op) { return logicalNot(equal(op[0], op[1])); }},
    {"IsNan", [](Operation& op) { return logicalNot(equal(op[0], op[0])); }},
    {"LogicalAnd LogicalOr", [](Operation& op) { return apply(functionFrom(And, op), op[0], op[1]); }},
    {"LogicalNot", [](Operation& op) { return logicalNot(op[0]); }},
    {"Select", selectRows},
    {"SelectV2", [](Operation& op) { return where(op[0], op[1], op[2]); }},

    {"All Any", allOrAny},
    {"ArgMin ArgMax", argExtreme},
    {"Cumsum Cumprod", cumulate},
    {"TopKV2", topK},
    {"Softmax", [](Operation& op) { return softmax(op[0], -1); }},
    {"LogSoftmax", [](Operation& op) { return logSoftmax(op[0], -1); }},

    {"MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3", multiplyMatrices},
    {"Einsum", [](Operation& op) { return einsum(op.node.string("equation"), op.operands(op.inputCount())); }},
};

}  // namespace

Operators arithmeticOperators() { return kOperators; }

}  // namespace pulsify::tensorflow
