#include "engine/import/formulas.h"

#include <algorithm>
#include <cmath>

#include "engine/compose/recurrence.h"

namespace pulsify {

bool isStatic(Value value) { return value.constant() || value.node().as<op::Symbolic>(); }

Value scalarOf(Builder& builder, const Dim& value) { return builder.symbolic({value}, {}); }

Ints axisRange(int from, int to) {
  Ints axes;
  for (int axis = from; axis < to; axis++) axes.push_back(axis);
  return axes;
}

Value along(Value vector, int axis, int rank) {
  check(axis < rank, Code::InvalidInput, "it needs an operand with more than {} axes", rank);
  Dims dims(rank, 1);
  dims[axis] = volumeOf(vector.dims());
  return reshape(vector, dims);
}

Value indexAlong(Value x, int64_t axis) { return along(position(*x.builder, x.dim(axis)), x.axis(axis), x.rank()); }

Value sign(Value x) {
  const Value zero = scalarLike(x, 0);
  return where(less(zero, x), scalarLike(x, 1), where(less(x, zero), scalarLike(x, -1), x));
}

Value selu(Value x, double alpha, double gamma) { return map(Function::Elu, {x, scalarLike(x, alpha)}) * gamma; }

Value softsign(Value x) { return x / (map(Function::Abs, {x}) + 1); }

namespace {

/// The greatest element, kept finite so that subtracting it makes no NaN.
Value peakOf(Value x, const Ints& axes) {
  const double most =
      x.type() == Type::Float64 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  return clamp(reduce(Reduction::Max, x, axes), -most, most);
}

Value logOfSummedExp(Value x, const Ints& axes) {
  return map(Function::Log, {reduce(Reduction::Sum, map(Function::Exp, {x}), axes)});
}

}  // namespace

Value logSumExp(Value x, const Ints& axes) {
  const Value peak = peakOf(x, axes);
  return logOfSummedExp(x - peak, axes) + peak;
}

Value logSoftmax(Value x, int64_t axis) {
  const Value shifted = x - peakOf(x, {axis});
  return shifted - logOfSummedExp(shifted, {axis});
}

Value batchNormalize(Value x, int64_t axis, Value scale, Value bias, Value mean, Value variance, double epsilon) {
  const Type type = x.type();
  const Value factor = cast(scale, type) / map(Function::Sqrt, {cast(variance, type) + epsilon});
  const Value shift = cast(bias, type) - cast(mean, type) * factor;
  return x * along(factor, x.axis(axis), x.rank()) + along(shift, x.axis(axis), x.rank());
}

Value cumulative(Reduction reduction, Value x, int64_t axis, bool exclusive, bool backward) {
  if (x.dim(axis) == 0) return x;
  if (backward) return reverse(cumulative(reduction, reverse(x, axis), axis, exclusive, false), axis);
  if (exclusive) x = slice(pad(x, axis, 1, 0, PadMode::Constant, reduction == Reduction::Product), axis, 0, -1);
  if (reduction == Reduction::Sum) return accumulate(x, axis);

  x = moveAxis(x, axis, 0);
  const Value ones = filled(*x.builder, x.type(), Dims(x.dims().begin() + 1, x.dims().end()), 1);
  const Carried products = scan({{ones}, {x}}, [](Builder&, const Carried& step) {
    const Value next = step.states[0] * step.sequences[0];
    return Carried{{next}, {next}};
  });
  return moveAxis(products.sequences[0], 0, axis);
}

namespace {

bool isScalar(Value value, double number) { return value.constant() && value.constant()->real(0) == number; }

}  // namespace

Value range(Value start, Value limit, Value step) {
  start = reshape(start, {});
  step = reshape(step, {});
  check(valueOf(step).real(0) != 0, Code::InvalidInput, "the step of a range is 0");
  const Value steps = cast(reshape(limit, {}) - start, Type::Float64) / cast(step, Type::Float64);
  const Dim count = max(elementsOf(map(Function::Ceil, {steps}))[0], 0);
  Value result = cast(position(*start.builder, count), start.type());
  if (!isScalar(step, 1)) result = result * step;
  return isScalar(start, 0) ? result : result + start;
}

Value tile(Value x, const Dims& repeats) {
  check(sizeOf(repeats) == x.rank(), Code::InvalidInput, "the repeats {} do not fit dims {}", repeats, x.dims());
  for (int axis = 0; axis < x.rank(); axis++) {
    if (repeats[axis] == 1) continue;
    Dims dims(x.rank() + 1, 1);
    dims[axis] = repeats[axis];
    x = flatten(broadcast(unsqueeze(x, {axis}), dims), axis, axis + 2);
  }
  return x;
}

Value repeated(Value x, int axis, int64_t times) {
  if (times == 1) return x;
  Dims dims(x.rank() + 1, 1);
  dims[axis + 1] = times;
  return flatten(broadcast(unsqueeze(x, {axis + 1}), dims), axis, axis + 2);
}

Value oneHot(Value indices, int64_t depth, int64_t axis, Value on, Value off) {
  indices = unsqueeze(cast(indices, Type::Int64), {axis});
  const Value places = along(position(*indices.builder, depth), indices.axis(axis), indices.rank());
  return where(equal(indices, places), on, off);
}

Value offsetsOf(Value indices, const Ints& shape) {
  indices = cast(indices, Type::Int64);
  const Value zero = scalarLike(indices, 0);
  Value offsets = reduce(Reduction::Sum, slice(indices, -1, 0, 0), {-1}, false);
  Value valid = equal(zero, zero);
  for (int axis = 0; axis < sizeOf(shape); axis++) {
    const Value index = select(indices, -1, axis), size = scalarOf(*indices.builder, shape[axis]);
    const Value wrapped = where(less(index, zero), index + size, index);
    valid = map(Function::And, {valid, map(Function::And, {lessEqual(zero, wrapped), less(wrapped, size)})});
    offsets = axis ? offsets * size + wrapped : wrapped;
  }
  return where(valid, offsets, scalarOf(*indices.builder, product(shape)));
}

Value gatherNd(Value x, Value indices, int64_t batchAxes) {
  const int64_t depth = indices.extent(-1);
  check(batchAxes >= 0 && batchAxes < indices.rank() && depth <= x.rank() - batchAxes, Code::InvalidInput,
        "indices of dims {} do not fit data of dims {}", indices.dims(), x.dims());
  const auto indexed = x.dims().begin() + batchAxes;
  // One coordinate is a plain gather, which can stream.
  const Value offsets =
      depth == 1 ? squeeze(indices, {-1}) : offsetsOf(indices, shapeOf(Dims(indexed, indexed + depth)));
  const Value flat = flatten(x, batchAxes, batchAxes + depth);
  if (batchAxes == 0) return gather(flat, 0, offsets);

  const Value rows = unsqueeze(flatten(offsets, batchAxes, offsets.rank()), axisRange(batchAxes + 1, flat.rank()));
  return unflatten(gatherAlong(flat, batchAxes, rows), batchAxes,
                   Dims(offsets.dims().begin() + batchAxes, offsets.dims().end()));
}

[[gnu::always_inline]] static bool isLess(double a, double b) { return !(a >= b) && !std::isnan(a); }

bool isLess(const Tensor& x, int a, int b) {
  if (x.type() == Type::Uint64) return x.as<uint64_t>()[a] < x.as<uint64_t>()[b];
  if (!isFloat(x.type())) return x.integer(a) < x.integer(b);
  return isLess(x.real(a), x.real(b));
}

Axes firstInOrder(int size, int count, const std::function<bool(int, int)>& precedes) {
  const auto isBefore = [&](int a, int b) { return a > b ? precedes(a, b) : a != b && !precedes(b, a); };
  // A heap of the first so far, with the last of them on top. Most elements then cost one comparison.
  Axes kept = axesBetween(0, count);
  std::make_heap(kept.begin(), kept.end(), isBefore);
  for (int next = count; next < size && count > 0; next++) {
    if (!precedes(next, kept[0])) continue;
    std::pop_heap(kept.begin(), kept.end(), isBefore);
    kept.back() = next;
    std::push_heap(kept.begin(), kept.end(), isBefore);
  }
  std::sort_heap(kept.begin(), kept.end(), isBefore);
  return kept;
}

Value topIndices(Value x, int64_t axis, int64_t count, bool largest) {
  const int64_t size = x.extent(axis);
  check(count >= 0 && count <= size, Code::InvalidInput, "it cannot take {} of {} elements", count, size);
  const Value rows = moveAxis(x, axis, -1);
  Dims dims = rows.dims();
  dims.back() = count;
  const auto sort = [=](std::span<const Tensor> in, std::span<const Tensor> out) {
    for (int to = 0, row = 0; to < out[0].size(); row += size) {
      const float* floats = in[0].type() == Type::Float32 ? &in[0].as<float>()[row] : nullptr;
      const Axes order = firstInOrder(size, count, [&in, floats, row, largest](int a, int b) {
        if (largest) std::swap(a, b);
        return floats ? isLess(floats[a], floats[b]) : isLess(in[0], row + a, row + b);
      });
      for (const int index : order) out[0].setInteger(to++, index);
    }
  };
  return moveAxis(call({{{Type::Int64, dims}}, x.rank() - 1, sort}, {rows})[0], -1, axis);
}

}  // namespace pulsify
