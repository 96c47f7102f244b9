// Elementwise functions on vectors: one loop, instantiated for each formula.
#include "engine/kernels/map.h"

#include <functional>
#include <utility>

#include "engine/kernels/maths.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels {
namespace {

/// Room for two vectors of any type.
using Repeated = std::array<Vector<int64_t>, 2>;

/// Reads one operand of a plane, two vectors at a time. Narrow integers are widened to Words.
template <class T>
class Reader {
 public:
  /// An operand that is constant along a row is read from `repeated` with a step of 0, so one loop serves every case.
  Reader(const Plane& plane, int operand, Repeated& repeated)
      : row_(plane.start(operand)),
        rowStride_(plane.outer.strides[operand]),
        step_(plane.inner.strides[operand] * 2 * kLanes),
        repeated_(reinterpret_cast<std::byte*>(&repeated)) {}

  void startRow() {
    at_ = step_ ? row_ : repeat(load<T>(row_));
    row_ += rowStride_;
  }

  PULSIFY_INLINE auto vector(int index) const {
    const auto elements = load<Vector<T>>(at_ + index * sizeof(Vector<T>));
    if constexpr (sizeof(T) >= sizeof(float)) return elements;
    else return __builtin_convertvector(elements, Words);
  }

  void advance() { at_ += step_; }

 private:
  const std::byte* repeat(T x) {
    unroll<2>([&](int i) { store(repeated_ + i * sizeof(Vector<T>), Vector<T>{x, x, x, x}); });
    return repeated_;
  }

  const std::byte *row_, *at_ = nullptr;
  int32_t rowStride_, step_;
  std::byte* repeated_;
};

/// A formula is a chain of dependent instructions, so two run side by side.
template <auto Formula, class Result, class... Operand>
void mapPlane(const Plane& plane) {
  using Results = Vector<Result>;
  std::array<Repeated, sizeof...(Operand)> repeated;
  const auto run = [&](Reader<Operand>... readers) {
    std::byte* row = plane.start(0);
    const int32_t rowStride = plane.outer.strides[0], last = (plane.columns - 1) & -(2 * kLanes);
    for (int32_t rows = plane.rows; rows > 0; rows--, row += rowStride) {
      (readers.startRow(), ...);
      std::byte *to = row, *end = row + last * sizeof(Result);
      Results pair[2];
      for (;; to += sizeof pair, (readers.advance(), ...)) {
        unroll<2>([&](int i) { pair[i] = __builtin_convertvector(Formula(readers.vector(i)...), Results); });
        if (to == end) break;
        unroll<2>([&](int i) { store(to + i * sizeof(Results), pair[i]); });
      }
      int32_t left = plane.columns - last;
      if (left > kLanes) {
        store(to, std::exchange(pair[0], pair[1]));
        to += sizeof(Results), left -= kLanes;
      }
      storeFirst(to, pair[0], left);
    }
  };
  [&]<size_t... I>(std::index_sequence<I...>) {
    run(Reader<Operand>(plane, I + 1, repeated[I])...);
  }(std::index_sequence_for<Operand...>{});
}

template <auto Formula, class Result, class... Operand>
constexpr Kernel kMap = overPlanes<mapPlane<Formula, Result, Operand...>>;

template <Floats (*Formula)(Floats)>
constexpr Kernel kUnary = kMap<Formula, float, float>;
template <Floats (*Formula)(Floats, Floats)>
constexpr Kernel kBinary = kMap<Formula, float, float, float>;
template <Floats (*Formula)(Floats, Floats, Floats)>
constexpr Kernel kTernary = kMap<Formula, float, float, float, float>;

/// A Bool is a byte that is 0 or 1, and a comparison gives 0 or -1.
using Bool = uint8_t;
template <auto Comparison, class T>
constexpr Kernel kComparison = kMap<[](Vector<T> a, Vector<T> b) { return -Comparison(a, b); }, Bool, T, T>;

/// Those of Int64 make the masks that compare each position with a length.
template <class T>
Kernel comparison(Function function) {
  if (function == Function::Equal) return kComparison<std::equal_to{}, T>;
  return function == Function::Less ? kComparison<std::less{}, T> : kComparison<std::less_equal{}, T>;
}

/// Integers go as unsigned ones, which wrap, and are divided by the scalar path.
template <class T>
Kernel arithmetic(Function function) {
  if (function == Function::Add) return kMap<std::plus{}, T, T, T>;
  if (function == Function::Sub) return kMap<std::minus{}, T, T, T>;
  if (function == Function::Mul) return kMap<std::multiplies{}, T, T, T>;
  if constexpr (std::is_floating_point_v<T>) {
    if (function == Function::Div) return kMap<std::divides{}, T, T, T>;
  }
  return nullptr;
}

Floats addRelu(Floats a, Floats b) { return greater(a + b, Floats{}); }
Floats gate(Floats a, Floats b) { return a * sigmoid(b); }
Floats tanhGate(Floats a, Floats b) { return tanh(a) * sigmoid(b); }
Floats hardSwish(Floats x) {
  return x * clamp(madd(x, constant<1.f / 6>(), constant<.5f>()), Floats{}, constant<1.f>());
}
Floats flush(Floats x) { return zeroWhere(abs(x) < constant<kLeastNormal>(), x); }
Floats where(Words condition, Floats a, Floats b) { return select(condition == Words{}, b, a); }
Words isNonZero(Floats x) { return -(x != Floats{}); }

// A Float16 is the low half of a word. Its exponent is a float's less 112, and 13 bits of a float's mantissa go.

Floats fromHalves(Words halves) {
  const Words magnitude = halves & constant<0x7fff>();
  // A subnormal is counted in its own units, since a float that is subnormal is slow on some processors.
  const Floats normal = Floats((magnitude << 13) + constant<(112 << 23)>());
  const Floats finite = select(magnitude < constant<0x400>(), toFloats(magnitude) * constant<0x1p-24f>(), normal);
  const Words special = (magnitude > constant<0x7bff>()) & constant<0x7f800000>();
  return Floats(Words(finite) | special | ((halves ^ magnitude) << 16));
}

Words toHalves(Floats x) {
  const Floats size = lesser(abs(x), constant<65536.f>());
  const Words bits = Words(size), toEven = constant<0xfff>() + ((bits >> 13) & constant<1>());
  const Words normal = (bits - constant<(112 << 23)>() + (toEven & (x == x))) >> 13;
  // Adding 0.5 leaves a subnormal's units, rounded, in the low bits.
  const Words subnormal = Words(size + constant<.5f>()) - Words(constant<.5f>());
  const Words magnitude = x != x ? constant<0x7e00>() : size < constant<0x1p-14f>() ? subnormal : normal;
  return magnitude | (signOf(x) >> 16);
}

Kernel floatMap(Function function) {
  using enum Function;
  switch (function) {
    case Abs: return kUnary<abs>;
    case Floor: return kUnary<floor>;
    case Ceil: return kUnary<ceil>;
    case Round: return kUnary<nearest>;
    case Sqrt: return kUnary<sqrt>;
    case Exp: return kUnary<exp>;
    case Log: return kUnary<log>;
    case Sin: return kUnary<sin>;
    case Cos: return kUnary<cos>;
    case Atan: return kUnary<atan>;
    case Tanh: return kUnary<tanh>;
    case Sigmoid: return kUnary<sigmoid>;
    case Softplus: return kUnary<softplus>;
    case Erf: return kUnary<erf>;
    case Gelu: return kUnary<gelu>;
    case Flush: return kUnary<flush>;
    case Mish: return kUnary<mish>;
    case HardSwish: return kUnary<hardSwish>;
    case Pow: return kBinary<pow>;
    case Min: return kBinary<min>;
    case Max: return kBinary<max>;
    case Leaky: return kBinary<leaky>;
    case Elu: return kBinary<elu>;
    case AddRelu: return kBinary<addRelu>;
    case Gate: return kBinary<gate>;
    case TanhGate: return kBinary<tanhGate>;
    case MulAdd: return kTernary<madd>;
    case Clamp: return kTernary<clamp>;
    case Where: return kMap<where, float, Bool, float, float>;
    default: return arithmetic<float>(function);
  }
}

Kernel boolMap(Function function) {
  switch (function) {
    case Function::And: return kMap<std::bit_and{}, Bool, Bool, Bool>;
    case Function::Or: return kMap<std::bit_or{}, Bool, Bool, Bool>;
    case Function::Xor: return kMap<std::bit_xor{}, Bool, Bool, Bool>;
    default: return nullptr;
  }
}

Kernel castFromFloat(Type result) {
  switch (result) {
    case Type::Bool: return kMap<isNonZero, Bool, float>;
    case Type::Int8:
    case Type::Uint8: return kMap<truncate, uint8_t, float>;
    case Type::Float16: return kMap<toHalves, uint16_t, float>;
    case Type::Int32: return kMap<truncate, int32_t, float>;
    case Type::Float64: return kMap<std::identity{}, double, float>;
    default: return nullptr;
  }
}

Kernel castToFloat(Type operand) {
  switch (operand) {
    case Type::Bool:
    case Type::Uint8: return kMap<toFloats, float, uint8_t>;
    case Type::Int8: return kMap<toFloats, float, int8_t>;
    case Type::Float16: return kMap<fromHalves, float, uint16_t>;
    case Type::Int32: return kMap<toFloats, float, int32_t>;
    case Type::Int64: return kMap<std::identity{}, float, int64_t>;
    case Type::Float64: return kMap<std::identity{}, float, double>;
    default: return nullptr;
  }
}

}  // namespace

Kernel vectorMap(const Mapping& mapping) {
  const auto [function, operands, result] = mapping;
  if (isComparison(function) && operands == Type::Float32) return comparison<float>(function);
  if (isComparison(function) && operands == Type::Int64) return comparison<int64_t>(function);
  if (operands == Type::Float32) return function == Function::Cast ? castFromFloat(result) : floatMap(function);
  if (function == Function::Cast) return result == Type::Float32 ? castToFloat(operands) : nullptr;
  if (operands == Type::Float64) return arithmetic<double>(function);
  if (operands == Type::Int64) return arithmetic<uint64_t>(function);
  return operands == Type::Bool ? boolMap(function) : nullptr;
}

}  // namespace pulsify::kernels
