// Operators that treat each element alike.
#include <cctype>
#include <cmath>
#include <cstring>
#include <numbers>

#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {

Activation Activation::of(Kind kind) {
  return {kind,
          kind == LeakyRelu     ? 0.01
          : kind == HardSigmoid ? 0.2
                                : 1,
          kind == HardSigmoid ? 0.5 : kind == ScaledTanh};
}

Activation Activation::named(std::string_view name) {
  std::string lower(name);
  for (char& letter : lower) letter = std::tolower(static_cast<unsigned char>(letter));
  const int place = placeAmong(
      "relu tanh sigmoid softsign softplus leakyrelu thresholdedrelu elu affine scaledtanh hardsigmoid clip", lower);
  check(place >= 0, Code::Unsupported, "the activation '{}' is not supported", name);
  return of(static_cast<Kind>(place));
}

Value Activation::operator()(Value x) const {
  switch (kind) {
    case Relu: return relu(x);
    case Tanh: return map(Function::Tanh, {x});
    case Sigmoid: return map(Function::Sigmoid, {x});
    case Softsign: return softsign(x);
    case Softplus: return map(Function::Softplus, {x});
    case LeakyRelu: return map(Function::Leaky, {x, scalarLike(x, alpha)});
    case Thresholded: return where(less(scalarLike(x, alpha), x), x, scalarLike(x, 0));
    case Elu: return map(Function::Elu, {x, scalarLike(x, alpha)});
    case Affine: return x * alpha + beta;
    case ScaledTanh: return map(Function::Tanh, {x * beta}) * alpha;
    case HardSigmoid: return clamp(x * alpha + beta, 0, 1);
    default: return clamp(x, alpha, beta);
  }
}

Value tanhGelu(Value x) {
  // (1 + tanh(y)) / 2 is sigmoid(2 y).
  const double factor = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return map(Function::Gate, {x, (x * x * (0.044715 * factor) + factor) * x});
}

Value plusIfGiven(const Operation& node, Value x, int input) { return node.has(input) ? x + node[input] : x; }

Type typeAt(const Operation& node, const char* name, Type fallback) {
  return node.has(name) ? computedType(static_cast<DataType>(node.integer(name))) : fallback;
}

Value narrowed(Value x, DataType type, bool saturate) {
  const Type computed = computedType(type);
  if (const std::optional<Type> exact = exactType(type)) return cast(cast(x, *exact), computed);
  x = cast(x, computed);
  if (!isFloat(computed)) {
    const auto [least, most] = rangeOf(type);
    return map(Function::And, {x - least, scalarLike(x, most - least)}) + least;
  }
  const auto round = [=](std::span<const Tensor> in, std::span<const Tensor> out) {
    std::memcpy(out[0].bytes().data(), in[0].bytes().data(), in[0].bytes().size());
    roundTo(type, saturate, out[0].as<float>());
  };
  return call({{x.fact()}, x.rank(), round}, {x})[0];
}

namespace {

Value unary(Operation& node) { return map(node.variant<Function>(), {node[0]}); }

/// Before opset 7, `axis` says where the second operand's axes start.
Value secondOperand(const Operation& node) {
  const Value b = node[1];
  if (node.opset() >= 7 || !node.has("axis")) return b;
  return unsqueeze(b, axisRange(b.rank(), node[0].rank() - node[0].axis(node.integer("axis"))));
}

Value binary(Operation& node) { return map(node.variant<Function>(), {node[0], secondOperand(node)}); }

Value swapped(Operation& node) { return map(node.variant<Function>(), {secondOperand(node), node[0]}); }

Value variadic(Operation& node) {
  Value result = node[0];
  for (int i = 1; i < node.inputCount(); i++) result = map(node.variant<Function>(), {result, node[i]});
  return result;
}

Value power(Operation& node) {
  const Value base = node[0], exponent = secondOperand(node);
  const Type type = !isFloat(base.type()) && isFloat(exponent.type()) ? Type::Float64 : base.type();
  return cast(map(Function::Pow, {cast(base, type), cast(exponent, type)}), base.type());
}

Value modulo(Operation& node) { return map(node.flag("fmod") ? Function::Rem : Function::Mod, {node[0], node[1]}); }

Value bitShift(Operation& node) {
  return map(node.choice("direction", "LEFT RIGHT") ? Function::ShiftRight : Function::ShiftLeft, {node[0], node[1]});
}

Value bitwiseNot(Operation& node) {
  return map(Function::Xor, {node[0], cast(scalarOf(node.builder(), -1), node[0].type())});
}

Value activation(Operation& node) {
  const Activation usual = Activation::of(node.variant<Activation::Kind>());
  return Activation{usual.kind, node.real("alpha", usual.alpha), node.real("beta", usual.beta)}(node[0]);
}

Value clip(Operation& node) {
  Value x = node[0];
  if (node.opset() < 11) return clamp(x, node.real("min", -INFINITY), node.real("max", INFINITY));
  const auto isPlain = [&](int i) { return !node.has(i) || (isFloat(x.type()) && node[i].constant()); };
  if (isPlain(1) && isPlain(2) && isFloat(x.type())) {
    return clamp(x, node.has(1) ? node.realAt(1) : -INFINITY, node.has(2) ? node.realAt(2) : INFINITY);
  }
  if (node.has(1)) x = map(Function::Max, {x, reshape(node[1], {})});
  return node.has(2) ? map(Function::Min, {x, reshape(node[2], {})}) : x;
}

Value prelu(Operation& node) {
  const Value x = node[0], slope = node[1];
  const bool isPerChannel = node.opset() < 7 && slope.rank() == 1 && x.rank() > 1;
  return map(Function::Leaky, {x, isPerChannel ? along(slope, 1, x.rank()) : slope});
}

Value scaledElu(Operation& node) {
  return selu(node[0], node.real("alpha", kSeluAlpha), node.real("gamma", kSeluGamma));
}

Value celu(Operation& node) { return selu(node[0] / node.real("alpha", 1), 1, node.real("alpha", 1)); }

Value gelu(Operation& node) {
  return node.choice("approximate", "none tanh") ? tanhGelu(node[0]) : map(Function::Gelu, {node[0]});
}

Value hardSwish(Operation& node) { return node[0] * Activation{Activation::HardSigmoid, 1.0 / 6, 0.5}(node[0]); }

Value mish(Operation& node) { return node[0] * map(Function::Tanh, {map(Function::Softplus, {node[0]})}); }

Value swish(Operation& node) { return map(Function::Gate, {node[0], node[0] * node.real("alpha", 1)}); }

Value shrink(Operation& node) {
  const Value x = isFloat(node[0].type()) ? node[0] : cast(node[0], Type::Float64);
  const Value isLarge = less(scalarLike(x, node.real("lambd", 0.5)), map(Function::Abs, {x}));
  return cast(where(isLarge, x - sign(x) * node.real("bias", 0), scalarLike(x, 0)), node[0].type());
}

Value isInfinite(Operation& node) {
  Value x = node[0];
  // PyTorch widens the operand first, which changes no answer.
  if (x.type() == Type::Float64 && x.node().is(Function::Cast) && isFloat(x.operand(0).type())) x = x.operand(0);
  const auto is = [&](const char* flag, double value) {
    return equal(x, scalarLike(x, node.flag(flag, true) ? value : NAN));
  };
  return map(Function::Or, {is("detect_positive", INFINITY), is("detect_negative", -INFINITY)});
}

Value giveCast(Operation& node, DataType type) {
  const bool isPlain = type == DataType::FLOAT;
  const Value x = isPlain ? node.item(0).castTo(Type::Float32) : narrowed(node[0], type, node.flag("saturate", true));
  return node.give(0, Item{x, nullptr, type});
}

Value castLike(Operation& node) {
  const DataType stored = node.item(1).stored;
  return stored == DataType::UNDEFINED ? cast(node[0], node[1].type()) : giveCast(node, stored);
}

Value bitCast(Operation& node) {
  const auto type = static_cast<DataType>(node.integer("to"));
  const std::optional<Type> to = exactType(type);
  check(to.has_value(), Code::Unsupported, "it cannot reinterpret as ONNX's element type {}", node.integer("to"));
  const Value x = node[0].type() == Type::Float32 && bytesOf(*to) == 2 ? cast(node[0], Type::Float16) : node[0];
  require(bytesOf(x.type()) == bytesOf(*to), "{} and {} differ in width", x.type(), *to);
  const auto copy = [](std::span<const Tensor> in, std::span<const Tensor> out) {
    std::memcpy(out[0].bytes().data(), in[0].bytes().data(), in[0].bytes().size());
  };
  return cast(call({{{*to == Type::Bool ? Type::Uint8 : *to, x.dims()}}, x.rank(), copy}, {x})[0], computedType(type));
}

Value dropout(Operation& node) {
  const bool isTraining = node.has(2) && node.integerAt(2) && (!node.has(1) || node.realAt(1) != 0);
  check(!isTraining, Code::Unsupported, "it is in training mode; export the model in evaluation mode");
  if (node.wants(1))
    node.give(1, filled(node.builder(), node.opset() < 10 ? node[0].type() : Type::Bool, node[0].dims(), 1));
  return node[0];
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"Abs", unary, Always, Function::Abs},
    {"Acos", unary, Always, Function::Acos},
    {"Acosh", unary, Always, Function::Acosh},
    {"Add", binary, Always, Function::Add},
    {"And", binary, Always, Function::And},
    {"Asin", unary, Always, Function::Asin},
    {"Asinh", unary, Always, Function::Asinh},
    {"Atan", unary, Always, Function::Atan},
    {"Atanh", unary, Always, Function::Atanh},
    {"BitCast", bitCast, Always},
    {"BitShift", bitShift, Always},
    {"BitwiseAnd", binary, Always, Function::And},
    {"BitwiseNot", bitwiseNot, Always},
    {"BitwiseOr", binary, Always, Function::Or},
    {"BitwiseXor", binary, Always, Function::Xor},
    {"Cast", [](Operation& node) { return giveCast(node, static_cast<DataType>(node.integer("to"))); }, Always},
    {"CastLike", castLike, Always},
    {"Ceil", unary, Always, Function::Ceil},
    {"Celu", celu, Always},
    {"Clip", clip, Always},
    {"Cos", unary, Always, Function::Cos},
    {"Cosh", unary, Always, Function::Cosh},
    {"Div", binary, Always, Function::Div},
    {"Dropout", dropout, Always},
    {"Elu", activation, Always, Activation::Elu},
    {"Equal", binary, Always, Function::Equal},
    {"Erf", unary, Always, Function::Erf},
    {"Exp", unary, Always, Function::Exp},
    {"Expm1", unary, Always, Function::Expm1},
    {"Floor", unary, Always, Function::Floor},
    {"GeGLU", [](Operation& node) { return gelu(node) * node[1]; }, Always},
    {"Gelu", gelu, Always},
    {"Greater", swapped, Always, Function::Less},
    {"GreaterOrEqual", swapped, Always, Function::LessEqual},
    {"HardSigmoid", activation, Always, Activation::HardSigmoid},
    {"HardSwish", hardSwish, Always},
    {"IsInf", isInfinite, Always},
    {"IsNaN", [](Operation& node) { return logicalNot(equal(node[0], node[0])); }, Always},
    {"LeakyRelu", activation, Always, Activation::LeakyRelu},
    {"Less", binary, Always, Function::Less},
    {"LessOrEqual", binary, Always, Function::LessEqual},
    {"Log", unary, Always, Function::Log},
    {"Log1p", unary, Always, Function::Log1p},
    {"Max", variadic, Always, Function::Max},
    {"Mean", [](Operation& node) { return variadic(node) / node.inputCount(); }, Always, Function::Add},
    {"Min", variadic, Always, Function::Min},
    {"Mish", mish, Always},
    {"Mod", modulo, Always},
    {"Mul", binary, Always, Function::Mul},
    {"Neg", [](Operation& node) { return -node[0]; }, Always},
    {"Not", [](Operation& node) { return logicalNot(node[0]); }, Always},
    {"Or", binary, Always, Function::Or},
    {"Pow", power, Always},
    {"PRelu", prelu, Always},
    {"Reciprocal", [](Operation& node) { return 1 / node[0]; }, Always},
    {"Relu", activation, Always, Activation::Relu},
    {"Round", unary, Always, Function::Round},
    {"Selu", scaledElu, Always},
    {"Shrink", shrink, Always},
    {"Sigmoid", unary, Always, Function::Sigmoid},
    {"Sign", [](Operation& node) { return sign(node[0]); }, Always},
    {"Sin", unary, Always, Function::Sin},
    {"Sinh", unary, Always, Function::Sinh},
    {"Softplus", unary, Always, Function::Softplus},
    {"Softsign", activation, Always, Activation::Softsign},
    {"Sqrt", unary, Always, Function::Sqrt},
    {"Sub", binary, Always, Function::Sub},
    {"Sum", variadic, Always, Function::Add},
    {"SwiGLU", [](Operation& node) { return swish(node) * node[1]; }, Always},
    {"Swish", swish, Always},
    {"Tan", unary, Always, Function::Tan},
    {"Tanh", unary, Always, Function::Tanh},
    {"ThresholdedRelu", activation, Always, Activation::Thresholded},
    {"Where", [](Operation& node) { return where(node[0], node[1], node[2]); }, Always},
    {"Xor", binary, Always, Function::Xor},
};

}  // namespace

Operators elementwiseOperators() { return kOperators; }

}  // namespace pulsify::onnx
