// Small formulas along a time axis.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify::signal {

/// `x` cut to `length`, or filled up to it with zeros.
Value withLength(Value x, int64_t axis, const Dim& length);

/// Mirrors the ends of the last axis, their outermost elements included: a b c becomes b a | a b c | c b.
Value padSymmetric(Value x, int64_t before, int64_t after);

/// result[i] = decay * result[i - 1] + (1 - decay) * x[i]. `initial` is result[-1], without the axis.
Value runningAverage(Value x, int64_t axis, double decay, Value initial);

}  // namespace pulsify::signal
