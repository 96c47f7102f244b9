// A fixed axis is a gather of taps with constant weights. Time is made `up` times as dense by repeating frames, and
// each tap is then a shifted, strided slice of that, so that an output waits only for the frames that it reads.
#include "engine/import/resize.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/import/formulas.h"

namespace pulsify {
namespace {

using Grid = Resampling::Grid;
using Kernel = Resampling::Kernel;
using Rounding = Resampling::Rounding;

/// Output i lies at (i * down + offset) / up. Kept as a fraction, a place that is a tie stays one.
struct Placement {
  double up, down, offset = 0;
};

/// For the grids that do not depend on the axis' length.
Placement steadyPlacement(double up, double down, Grid grid) {
  return {up, down, grid == Grid::Asymmetric ? 0 : grid == Grid::TfNearest ? down / 2 : (down - up) / 2};
}

Placement placementOf(double up, double down, double from, double to, const Resampling& how) {
  const double exact = from * up / down, last = from - 1;
  switch (how.grid) {
    case Grid::AlignCorners: return to > 1 ? Placement{to - 1, last} : Placement{1, 0};
    case Grid::Symmetric: return {up, down, (down - up) / 2 + up * from / 2 * (1 - to / exact)};
    case Grid::Crop:
      if (to <= 1) return {2, 0, (how.cropStart + how.cropEnd) * last};
      return {to - 1, (how.cropEnd - how.cropStart) * last, how.cropStart * last * (to - 1)};
    case Grid::PytorchHalfPixel:
      if (to <= 1) return {1, 0};
      [[fallthrough]];
    default: return steadyPlacement(up, down, how.grid);
  }
}

/// The element nearest to `numerator / up` is floor(result / up), for a whole `up`.
double roundedNumerator(double numerator, double up, Rounding rounding) {
  if (rounding == Rounding::Floor) return std::floor(numerator);
  if (rounding == Rounding::HalfUp) return std::floor(numerator + up / 2);
  return std::ceil(rounding == Rounding::Ceil ? numerator : numerator - up / 2) + up - 1;
}

double weightAt(double distance, const Resampling& how) {
  const double d = std::abs(distance), a = how.cubicCoefficient;
  if (how.kernel == Kernel::Linear) return std::max(1 - d, 0.0);
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

/// Sets one output's taps, which lie `stride` apart in both tensors.
void setTaps(const Tensor& indices, const Tensor& weights, int output, double place, double last, double squash,
             const Resampling& how) {
  const int taps = indices.shape()[0], stride = indices.shape()[1];
  const bool isNearest = how.kernel == Kernel::Nearest;
  const double first = isNearest ? roundedNumerator(place, 1, how.rounding) : std::floor(place) + 1 - taps / 2.0;
  const auto weightOf = [&](double index) {
    return isNearest                                           ? 1
           : how.excludeOutside && (index < 0 || index > last) ? 0
                                                               : weightAt((index - place) * squash, how);
  };
  double total = 0;
  for (int tap = 0; tap < taps; tap++) total += weightOf(first + tap);
  for (int tap = 0; tap < taps; tap++) {
    const double weight = weightOf(first + tap);
    // A tap without weight reads the nearest element, so that a NaN spreads no further than it must.
    indices.setReal(tap * stride + output, std::clamp(weight == 0 ? std::floor(place) : first + tap, 0.0, last));
    weights.setReal(tap * stride + output, weight / total);
  }
}

Value resizeFixed(Value x, int axis, int64_t length, double up, double down, const Resampling& how) {
  Builder& builder = *x.builder;
  const int64_t size = x.extent(axis);
  if (length == 0) return slice(x, axis, 0, 0);
  check(size > 0, Code::InvalidInput, "it cannot resize an empty axis");
  const double squash = how.antialias ? std::min(up / down, 1.0) : 1, last = size - 1;
  const int64_t taps = how.kernel == Kernel::Nearest ? 1 : 2 * std::ceil(static_cast<int>(how.kernel) / squash);
  const Tensor indices(Type::Int64, {taps, length}), weights(x.type(), {taps, length}), inside(Type::Bool, {length});
  const Placement placement = placementOf(up, down, size, length, how);
  bool isRepetition = taps == 1 && length % size == 0;
  for (int i = 0; i < length; i++) {
    const double place = (i * placement.down + placement.offset) / placement.up;
    setTaps(indices, weights, i, place, last, squash, how);
    inside.setInteger(i, place >= 0 && place <= last);
    isRepetition = isRepetition && indices.integer(i) == i / (length / size);
  }

  Value result = isRepetition ? repeated(x, axis, length / size) : gather(x, axis, builder.constant(indices));
  if (taps > 1) {
    const Value factors = unsqueeze(builder.constant(weights), axisRange(2, result.rank() - axis));
    result = reduce(Reduction::Sum, result * factors, {axis}, false);
  } else if (!isRepetition) {
    result = squeeze(result, {axis});
  }
  if (how.grid != Grid::Crop) return result;
  return where(along(builder.constant(inside), axis, x.rank()), result, scalarLike(x, how.outside));
}

Value resizeTime(Value x, int axis, const Dim& length, int64_t up, int64_t down, const Resampling& how) {
  const bool isSteady = how.grid == Grid::Symmetric          ? down == 1
                        : how.grid == Grid::PytorchHalfPixel ? up >= down
                                                             : how.grid != Grid::AlignCorners && how.grid != Grid::Crop;
  check(isSteady, Code::NotStreamable,
        "its coordinate mode places each frame by the length of the whole input; use half_pixel or asymmetric "
        "(align_corners=False in PyTorch)");
  check(how.kernel != Kernel::Cubic && !(how.antialias && up < down), Code::NotStreamable,
        "only nearest and linear resizing stream, without antialiasing");

  const double offset = steadyPlacement(up, down, how.grid).offset;
  const Value dense = repeated(x, axis, up);
  const auto tap = [&](Rounding rounding) {
    const int64_t shift = roundedNumerator(offset, up, rounding);
    const Value padded = pad(dense, axis, max(-shift, 0), max(shift - down + 1, 0), PadMode::Edge);
    return slice(slice(padded, axis, max(shift, 0), INT64_MAX, down), axis, 0, length);
  };
  if (how.kernel == Kernel::Nearest) return tap(how.rounding);

  const Value before = tap(Rounding::Floor), after = tap(Rounding::Ceil);
  const Value numerator = indexAlong(before, axis) * down + std::floor(offset);
  const Value phase = cast(map(Function::Mod, {numerator, scalarLike(numerator, up)}), x.type());
  const Value weight = (phase + (offset - std::floor(offset))) / up;
  return before * (1 - weight) + after * weight;
}

Value resize(Value x, int axis, const Dim& length, double up, double down, const Resampling& how) {
  if (up == down && length == x.dim(axis) && how.grid != Grid::Crop && how.grid != Grid::TfNearest) return x;
  if (how.kernel != Kernel::Nearest && !isFloat(x.type())) {
    return cast(resize(cast(x, Type::Float32), axis, length, up, down, how), x.type());
  }
  if (x.dim(axis).isConstant()) return resizeFixed(x, axis, length.value(), up, down, how);
  return resizeTime(x, axis, length, up, down, how);
}

/// The greatest denominator that a scale is taken to have been rounded from.
constexpr int kMostDown = 4096;

}  // namespace

Value resizeTo(Value x, int axis, const Dim& length, const Resampling& how) {
  const Dim& size = x.dim(axis);
  check(length.most() >= 0, Code::InvalidInput, "it cannot resize to {} elements", length);
  if (size == 1 && !length.isConstant() && how.grid != Grid::Crop) {
    Dims dims = x.dims();
    dims[axis] = length;
    return broadcast(x, dims);
  }
  if (size.isConstant()) return resize(x, axis, length, length.value(), size.value(), how);

  const std::optional<Trend> from = size.trend(), to = length.trend();
  const int64_t up = from && to ? checkedMultiply(to->step, from->period) : 0;
  const int64_t down = from && to ? checkedMultiply(from->step, to->period) : 0;
  check(up > 0 && down > 0 && meet(length * down, size * up), Code::NotStreamable,
        "it resizes {} frames to {}, so its scale depends on the length of the whole input; give it a fixed scale",
        size, length);
  check(agree(length * down, size * up), Code::NotStreamable,
        "it resizes {} frames to {}, which is a fixed scale only for some lengths; give it a scale instead of a size",
        size, length);
  const int64_t common = std::gcd(up, down);
  const int64_t leastUp = up / common, leastDown = down / common;
  return resize(x, axis, length, leastUp, leastDown, how);
}

Value resizeBy(Value x, int axis, double scale, const Resampling& how, std::optional<Dim> length) {
  check(scale > 1e-9 && scale < 1e9, Code::InvalidInput, "it cannot resize by a scale of {}", scale);
  // Files hold a scale such as 1/3 as the nearest float.
  for (int down = 1; down <= kMostDown; down++) {
    const int64_t up = std::round(scale * down);
    if (static_cast<float>(static_cast<double>(up) / down) != static_cast<float>(scale)) continue;
    return resize(x, axis, length.value_or(floorDiv(x.dim(axis) * up, down)), up, down, how);
  }
  check(x.dim(axis).isConstant(), Code::NotStreamable, "its scale, {}, is no ratio of small whole numbers", scale);
  return resize(x, axis, length.value_or(static_cast<int64_t>(x.extent(axis) * scale)), scale, 1, how);
}

}  // namespace pulsify
