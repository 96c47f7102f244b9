// Formulas that compute. Operands broadcast as in NumPy and must have one type; a number takes the other's type.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

/// Any Function but Cast.
Value map(Function function, Values operands);
Value cast(Value x, Type to);
/// A scalar with the type of `x`.
Value scalarLike(Value x, double value);

Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator+(Value a, double b);
Value operator-(Value a, double b);
Value operator-(double a, Value b);
Value operator*(Value a, double b);
Value operator/(Value a, double b);
Value operator/(double a, Value b);
Value operator-(Value x);

Value equal(Value a, Value b);
Value less(Value a, Value b);
Value lessEqual(Value a, Value b);
Value logicalNot(Value x);
Value where(Value condition, Value then, Value otherwise);
/// Either bound may be infinite.
Value clamp(Value x, double low, double high);
Value relu(Value x);

/// An empty list of axes reduces nothing. The Arg kinds take one axis.
Value reduce(Reduction reduction, Value x, const Ints& axes, bool keepAxes = true);
Value softmax(Value x, int64_t axis);
/// (x - mean) / sqrt(variance + epsilon) over `axes`.
Value normalize(Value x, const Ints& axes, double epsilon);
/// result[i] = decay * result[i - 1] + x[i], from zero, summed in 64 bits.
Value accumulate(Value x, int64_t axis, double decay = 1);

/// The sum over `axes` of a * b, without forming the product. The axes stay, with length 1. This is every matrix
/// product and einsum: reshapes and transposes of the operands cost nothing. It is fastest where the last axis that
/// only a constant operand has is the one that the reader of the result wants innermost, the channels.
Value contract(Value a, Value b, const Ints& axes);
/// NumPy's matmul.
Value matMul(Value a, Value b);

/// Along the last axis but one; the last has length 1 for reals and 2 for complex numbers. `size` is the signal's
/// length, which the operand must have exactly (size / 2 + 1 for Transform::InverseReal). Computed in Float32.
Value fft(Value x, Transform transform, int64_t size);

/// The results of a plain C++ function; see Routine. There is at least one operand.
Values call(Routine routine, const Values& operands);

}  // namespace pulsify
