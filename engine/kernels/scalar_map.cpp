// Elementwise functions one element at a time, computed in the widest type of their kind.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/kernels/map.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels {
namespace {

using enum Function;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// Moves a remainder that has the sign of the dividend to the divisor's side of zero.
template <class T>
T withSignOf(T divisor, T remainder) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

double onReals(Function function, double a, double b, double c) {
  switch (function) {
    case Abs: return std::abs(a);
    case Floor: return std::floor(a);
    case Ceil: return std::ceil(a);
    case Round: return std::nearbyint(a);
    case Sqrt: return std::sqrt(a);
    case Exp: return std::exp(a);
    case Log: return std::log(a);
    case Expm1: return std::expm1(a);
    case Log1p: return std::log1p(a);
    case Sin: return std::sin(a);
    case Cos: return std::cos(a);
    case Tan: return std::tan(a);
    case Asin: return std::asin(a);
    case Acos: return std::acos(a);
    case Atan: return std::atan(a);
    case Sinh: return std::sinh(a);
    case Cosh: return std::cosh(a);
    case Tanh: return std::tanh(a);
    case Asinh: return std::asinh(a);
    case Acosh: return std::acosh(a);
    case Atanh: return std::atanh(a);
    case Sigmoid: return sigmoid(a);
    case Softplus: return std::max(a, 0.) + std::log1p(std::exp(-std::abs(a)));
    case Erf: return std::erf(a);
    case Flush: return std::abs(a) < std::numeric_limits<float>::min() ? 0 : a;
    case Mish: return a * std::tanh(std::log1p(std::exp(a)));
    case HardSwish: return a * std::clamp(a / 6 + 0.5, 0.0, 1.0);
    case Gelu: return std::max(a, -1e300) / 2 * (1 + std::erf(a / std::numbers::sqrt2));
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    case Mod: return std::copysign(withSignOf(b, std::fmod(a, b)), b);
    case Rem: return std::fmod(a, b);
    case Pow: return std::pow(a, b);
    case Min: return std::isnan(b) ? b : std::min(a, b);
    case Max: return std::isnan(b) ? b : std::max(a, b);
    case Leaky: return a < 0 ? a * b : a;
    case Elu: return a < 0 ? b * std::expm1(a) : a;
    case AddRelu: return std::max(a + b, 0.);
    case Gate: return a * sigmoid(b);
    case TanhGate: return std::tanh(a) * sigmoid(b);
    case Equal: return a == b;
    case Less: return a < b;
    case LessEqual: return a <= b;
    case MulAdd: return a * b + c;
    case Clamp: return std::min(std::max(a, b), c);
    default: return a;
  }
}

uint64_t wrappingPower(uint64_t base, uint64_t exponent) {
  uint64_t power = 1;
  for (; exponent; exponent >>= 1, base *= base) power *= exponent & 1 ? base : 1;
  return power;
}

/// Results wrap, and nothing traps. T is int64_t or uint64_t.
template <class T>
uint64_t onIntegers(Function function, T a, T b, T c) {
  const uint64_t x = a, y = b;
  const bool byMinusOne = b < 0 && y == UINT64_MAX;  // The one division that can overflow.
  switch (function) {
    case Abs: return a < 0 ? -x : x;
    case Floor:
    case Ceil:
    case Round: return x;
    case Add: return x + y;
    case Sub: return x - y;
    case Mul: return x * y;
    case Div: return b == 0 ? 0 : byMinusOne ? -x : a / b;
    case Mod: return b == 0 || byMinusOne ? 0 : withSignOf(b, a % b);
    case Rem: return b == 0 || byMinusOne ? 0 : a % b;
    case Pow: return b < 0 && x != 1 && x != UINT64_MAX ? 0 : wrappingPower(x, y);
    case Min: return std::min(a, b);
    case Max: return std::max(a, b);
    case Leaky: return a < 0 ? x * y : x;
    case And: return x & y;
    case Or: return x | y;
    case Xor: return x ^ y;
    case ShiftLeft: return y < 64 ? x << y : 0;
    case ShiftRight: return y < 64 ? a >> y : a < 0 ? UINT64_MAX : 0;
    case Equal: return a == b;
    case Less: return a < b;
    case LessEqual: return a <= b;
    case MulAdd: return x * y + c;
    case Clamp: return std::min(std::max(a, b), c);
    default: {
      const double real = onReals(function, a, b, c);
      return loadInteger(Type::Float64, &real);
    }
  }
}

/// Index arithmetic is in Int64, which needs no conversion.
int64_t integerAt(Type type, const std::byte* from) {
  return type == Type::Int64 ? load<int64_t>(from) : loadInteger(type, from);
}

void mapElement(const Mapping& mapping, std::byte* to, const std::byte* a, const std::byte* b, const std::byte* c) {
  const auto [function, type, resultType] = mapping;
  if (function == Where) {
    std::memcpy(to, *a != std::byte{} ? b : c, bytesOf(type));
  } else if (function == Cast) {
    if (isFloat(type) || isFloat(resultType)) storeReal(resultType, to, loadReal(type, a));
    else storeInteger(resultType, to, loadInteger(type, a));
  } else if (isFloat(type)) {
    storeReal(resultType, to, onReals(function, loadReal(type, a), loadReal(type, b), loadReal(type, c)));
  } else {
    const int64_t x = integerAt(type, a), y = integerAt(type, b), z = integerAt(type, c);
    const int64_t result =
        type == Type::Uint64 ? onIntegers<uint64_t>(function, x, y, z) : onIntegers(function, x, y, z);
    if (resultType == Type::Int64) store(to, result);
    else storeInteger(resultType, to, result);
  }
}

}  // namespace

void scalarMap(const Mapping& mapping, const Nest& nest, const Pointers& pointers, int32_t frames) {
  const int arity = arityOf(mapping.function);
  forEachTurn(nest, frames, [&](Offsets at) {
    // An operand that the function lacks reads as the first one.
    const std::byte* a = pointers[1] + at[1];
    mapElement(mapping, pointers[0] + at[0], a, arity > 1 ? pointers[2] + at[2] : a,
               arity > 2 ? pointers[3] + at[3] : a);
  });
}

}  // namespace pulsify::kernels
