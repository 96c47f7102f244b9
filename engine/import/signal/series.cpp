#include "engine/import/signal/series.h"

#include <cmath>

#include "engine/compose/arithmetic.h"
#include "engine/compose/shape.h"

namespace pulsify::signal {

Value withLength(Value x, int64_t axis, const Dim& length) {
  if (x.dim(axis) == length) return x;
  return slice(pad(x, axis, 0, max(length - x.dim(axis), 0)), axis, 0, length);
}

// A reflection leaves the outermost element out. With every element doubled, its twin takes its place.
Value padSymmetric(Value x, int64_t before, int64_t after) {
  const auto mirror = [](Value signal, int64_t head, int64_t tail) {
    const Value twins = flatten(broadcast(unsqueeze(signal, {-1}), {2}), signal.rank() - 1, signal.rank() + 1);
    const Value padded = pad(twins, -1, 2 * head - (head > 0), 2 * tail - (tail > 0), PadMode::Reflect);
    return slice(padded, -1, 0, padded.dim(-1), 2);
  };
  return mirror(mirror(x, before, 0), 0, after);
}

Value runningAverage(Value x, int64_t axis, double decay, Value initial) {
  check(decay >= 0 && decay <= 1, Code::InvalidInput, "decay must be from 0 to 1, not {}", decay);
  check(initial.rank() < x.rank(), Code::InvalidInput, "initial is {}, which has more axes than a frame of {}",
        initial.fact(), x.fact());
  const Value fromZero = accumulate(x * (1 - decay), axis, decay);
  const Tensor* known = initial.constant();
  if (known && known->size() == 1 && known->real(0) == 0) return fromZero;

  const Value age = cast(position(*x.builder, x.dim(axis)), x.type()) + 1;
  const Value share = moveAxis(withRank(map(Function::Exp, {age * std::log(decay)}), x.rank()), -1, axis);
  return fromZero + share * unsqueeze(withRank(initial, x.rank() - 1), {x.axis(axis)});
}

}  // namespace pulsify::signal
