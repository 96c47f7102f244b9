// The arithmetic that graphs name and kernels do.
#pragma once

#include <cstdint>

namespace pulsify {

/// Elementwise functions. Operands and result have one type, except where noted.
enum class Function : uint8_t {
  // One operand.
  Cast,  ///< To any type.
  Abs,
  Floor,
  Ceil,
  Round,  ///< Ties to even.
  Sqrt,
  Exp,
  Log,
  Expm1,
  Log1p,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Sinh,
  Cosh,
  Tanh,
  Asinh,
  Acosh,
  Atanh,
  Sigmoid,
  Softplus,
  Erf,
  Gelu,       ///< The exact one, with erf.
  Flush,      ///< 0 in place of what is subnormal as a Float32.
  Mish,       ///< a * tanh(softplus(a))
  HardSwish,  ///< a * clamp(a / 6 + 0.5, 0, 1)
  // Two operands.
  Add,
  Sub,
  Mul,
  Div,  ///< Integers truncate, and give 0 for a divisor of 0.
  Mod,  ///< With the sign of the divisor.
  Rem,  ///< With the sign of the dividend.
  Pow,
  Min,  ///< NaN in either operand gives NaN; so does Max.
  Max,
  Leaky,     ///< a < 0 ? a * b : a
  Elu,       ///< a < 0 ? b * (exp(a) - 1) : a
  AddRelu,   ///< max(a + b, 0)
  Gate,      ///< a * sigmoid(b)
  TanhGate,  ///< tanh(a) * sigmoid(b)
  And,       ///< Bitwise, like Or and Xor.
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  Equal,  ///< Gives Bool, like Less and LessEqual.
  Less,
  LessEqual,
  // Three operands.
  MulAdd,  ///< a * b + c
  Clamp,   ///< min(max(a, b), c); NaN in a stays
  Where,   ///< a ? b : c, where a is Bool
};

constexpr int arityOf(Function f) { return f < Function::Add ? 1 : f < Function::MulAdd ? 2 : 3; }
constexpr bool isComparison(Function f) { return f >= Function::Equal && f <= Function::LessEqual; }

/// Over no elements each gives its identity. The Arg kinds give the Int64 index of the first or the last extreme.
enum class Reduction : uint8_t { Sum, Mean, Product, Min, Max, ArgMin, ArgMax, ArgMinLast, ArgMaxLast };

constexpr bool givesIndex(Reduction r) { return r >= Reduction::ArgMin; }

/// Gates in ONNX's order. Gru (z, r, h) resets after the recurrent product, as PyTorch does; Lstm is (i, o, f, c).
enum class Cell : uint8_t { Gru, Lstm };

constexpr int gatesOf(Cell cell) { return cell == Cell::Gru ? 3 : 4; }

/// Discrete Fourier transforms. Only the inverse ones are scaled, by 1 / size.
enum class Transform : uint8_t {
  Real,         ///< size reals to size / 2 + 1 bins
  InverseReal,  ///< The reverse. It ignores the imaginary parts that a real signal cannot have.
  Complex,
  InverseComplex,
};

/// When a product adds a third tensor: before or after its activation.
enum class Residual : uint8_t { None, Before, After };

}  // namespace pulsify
