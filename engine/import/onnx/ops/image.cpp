// Operators that sample an image between its pixels.
#include <algorithm>
#include <cmath>

#include "engine/import/onnx/ops/shared.h"
#include "engine/import/resize.h"

namespace pulsify::onnx {
namespace {

using Kernel = Resampling::Kernel;

Resampling resamplingOf(const Operation& node) {
  Resampling how;
  const int mode = node.choice("mode", "nearest linear cubic bilinear");
  how.kernel = mode == 3 ? Kernel::Linear : static_cast<Kernel>(mode);
  if (node.opset() < 11) return {how.kernel, Resampling::Grid::Asymmetric, Resampling::Rounding::Floor};
  how.grid =
      static_cast<Resampling::Grid>(node.choice("coordinate_transformation_mode",
                                                "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners "
                                                "asymmetric tf_half_pixel_for_nn tf_crop_and_resize"));
  how.rounding =
      static_cast<Resampling::Rounding>(node.choice("nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil"));
  how.cubicCoefficient = node.real("cubic_coeff_a", -0.75);
  how.antialias = node.flag("antialias");
  how.excludeOutside = node.flag("exclude_outside");
  how.outside = node.real("extrapolation_value", 0);
  return how;
}

/// The one scale that brings the axes within `sizes`, or beyond them.
double commonScale(Value x, const Ints& axes, const Dims& sizes, bool beyond) {
  double scale = beyond ? 0 : INFINITY;
  for (int i = 0; i < sizeOf(axes); i++) {
    const double ratio = static_cast<double>(sizes[i].value()) / x.extent(axes[i]);
    scale = beyond ? std::max(scale, ratio) : std::min(scale, ratio);
  }
  check(scale < 1e9, Code::InvalidInput, "it cannot resize dims {} to {}", x.dims(), sizes);
  return scale;
}

Value resize(Operation& node) {
  Value x = node[0];
  Resampling how = resamplingOf(node);
  const Ints axes = node.has("axes") ? node.integers("axes") : axisRange(0, x.rank());
  const int count = sizeOf(axes), policy = node.choice("keep_aspect_ratio_policy", "stretch not_larger not_smaller");
  const auto realsAt = [&](int input) {
    return node.has(input) ? valueOf(node[input]).reals() : std::vector<double>();
  };
  const Dims sizes = node.has(3) ? elementsOf(node[3]) : Dims();
  const auto scales = node.has("scales") ? node.reals("scales") : realsAt(node.opset() < 11 ? 1 : 2);
  const auto region = how.grid == Resampling::Grid::Crop ? realsAt(1) : std::vector<double>(2 * count);
  check((sizes.empty() ? sizeOf(scales) : sizeOf(sizes)) == count && sizeOf(region) == 2 * count, Code::InvalidInput,
        "the scales {}, sizes {} or region {} do not fit the axes {}", scales, sizes, region, axes);
  const double common = policy && !sizes.empty() ? commonScale(x, axes, sizes, policy == 2) : 0;
  for (int i = 0; i < count; i++) {
    const int axis = x.axis(axes[i]);
    how.cropStart = region[i];
    how.cropEnd = region[count + i];
    // What onnxruntime does for opset 10, which left it open.
    if (node.opset() < 11)
      how.rounding = sizes.empty() && scales[i] < 1 ? Resampling::Rounding::Ceil : Resampling::Rounding::Floor;
    if (sizes.empty()) x = resizeBy(x, axis, scales[i], how);
    else if (policy) x = resizeBy(x, axis, common, how, std::llround(common * x.extent(axis)));
    else x = resizeTo(x, axis, sizes[i], how);
  }
  return x;
}

enum class Border : uint8_t { Zeros, Edge, Reflection };

/// Interpolates images at places that are data.
struct Sampler {
  Kernel kernel = Kernel::Linear;
  Border border = Border::Zeros;
  bool alignCorners = false;

  /// `image` is [batch, channels, spatial...], and there is a [batch, 1 or channels, points] of `places`, in pixels,
  /// for each spatial axis. The result is [batch, channels, points].
  Value operator()(Value image, const Values& places) const {
    return sum(image, places, scalarOf(*image.builder, 0), 0);
  }

  Value bounded(Value place, double size) const {
    if (border == Border::Reflection) {
      const double low = alignCorners ? 0 : -0.5, span = std::max(size - 1 - 2 * low, 1.0);
      const Value phase = map(Function::Rem, {map(Function::Abs, {place - low}), scalarLike(place, 2 * span)});
      place = (span + low) - map(Function::Abs, {phase - span});
    }
    return where(equal(place, place), clamp(place, 0, size - 1), scalarLike(place, 0));
  }

  Value weightAt(Value distance, bool isOuter) const {
    constexpr double kA = -0.75;
    const Value d = map(Function::Abs, {distance});
    if (kernel == Kernel::Linear) return 1 - d;
    return isOuter ? (((d - 5) * d + 8) * d - 4) * kA : (d * (kA + 2) - (kA + 3)) * d * d + 1;
  }

  /// The taps of the axes from `axis` on, with `offset` counting those before.
  Value sum(Value image, const Values& places, Value offset, int axis) const {
    if (axis == sizeOf(places)) return gatherAlong(flatten(image, 2, image.rank()), 2, offset);
    const double size = image.extent(2 + axis);
    const Value place = kernel == Kernel::Cubic || border == Border::Zeros ? places[axis] : bounded(places[axis], size);
    const auto tap = [&](Value index) {
      const Value inside = bounded(index, size);
      const Value value = sum(image, places, offset * size + cast(inside, Type::Int64), axis + 1);
      return border == Border::Zeros ? where(equal(index, inside), value, scalarLike(value, 0)) : value;
    };
    if (kernel == Kernel::Nearest) return tap(map(Function::Round, {place}));
    const int reach = static_cast<int>(kernel);
    Value total;
    for (int step = 1 - reach; step <= reach; step++) {
      const Value index = map(Function::Floor, {place}) + step;
      const Value term = tap(index) * weightAt(place - index, step < 0 || step > 1);
      total = total.builder ? total + term : term;
    }
    return total;
  }
};

Value gridSample(Operation& node) {
  const Value grid = node.ranked(1, node[0].rank());
  const Value image = isFloat(node[0].type()) ? node[0] : cast(node[0], grid.type());
  const int count = image.rank() - 2;
  check(count >= 1 && count <= 3 && grid.dim(-1) == count, Code::InvalidInput, "a grid of dims {} does not fit dims {}",
        grid.dims(), image.dims());
  constexpr Kernel kKernels[] = {Kernel::Linear, Kernel::Linear, Kernel::Nearest, Kernel::Cubic, Kernel::Cubic};
  const Sampler sample{kKernels[node.choice("mode", "linear bilinear nearest cubic bicubic")],
                       static_cast<Border>(node.choice("padding_mode", "zeros border reflection")),
                       node.flag("align_corners")};
  const Value points = unsqueeze(flatten(cast(grid, image.type()), 1, count + 1), {1});
  Values places;
  for (int axis = 0; axis < count; axis++) {
    const double size = image.extent(2 + axis);
    const Value shifted = select(points, -1, count - 1 - axis) + 1;
    places.push_back(sample.alignCorners ? shifted / 2 * (size - 1) : (shifted * size - 1) / 2);
  }
  return cast(unflatten(sample(image, places), 2, Dims(grid.dims().begin() + 1, grid.dims().end() - 1)),
              node[0].type());
}

Value affineGrid(Operation& node) {
  const Value theta = node.ranked(0, 3);
  const Dims size = elementsOf(node[1]);
  check(sizeOf(size) == 4 || sizeOf(size) == 5, Code::InvalidInput, "it has no grid for a size of {}", size);
  const Dims spatial(size.begin() + 2, size.end());
  const Value ones = filled(node.builder(), theta.type(), spatial, 1);
  Values coordinates;
  for (int axis = ones.rank() - 1; axis >= 0; axis--) {
    const double length = ones.extent(axis);
    const Value twice = cast(indexAlong(ones, axis), theta.type()) * 2;
    const Value places = node.flag("align_corners") ? twice / std::max(length - 1, 1.0) : (twice + 1) / length;
    coordinates.push_back(broadcast(places - 1, spatial));
  }
  coordinates.push_back(ones);
  return unflatten(matMul(flatten(stack(coordinates, -1), 0, ones.rank()), transpose(theta, {0, 2, 1})), 1, spatial);
}

Value deformConv(Operation& node) {
  const Value x = node.ranked(0, 4), weights = node.ranked(1, 4);
  const int64_t groups = node.integer("group", 1), offsetGroups = node.integer("offset_group", 1);
  require(groups > 0 && offsetGroups > 0, "it needs one group at least");
  const Ints strides = node.integers("strides", 2, 1), dilations = node.integers("dilations", 2, 1);
  const Ints pads = node.integers("pads", 4, 0);
  // [batch, offset groups, taps down, taps across, 2, rows, columns]
  const Value offsets = unflatten(node.ranked(2, 4), 1, {offsetGroups, weights.dim(2), weights.dim(3), 2});
  const auto byGroup = [&](Value of) { return reshape(of, {x.dim(0) * offsetGroups, 1, -1}); };
  Values places;
  for (int axis = 0; axis < 2; axis++) {
    const Value shift = select(offsets, 4, axis);
    const Value regular = indexAlong(shift, 2 + axis) * dilations[axis] + indexAlong(shift, 4 + axis) * strides[axis];
    places.push_back(byGroup(cast(regular - pads[axis], x.type()) + shift));
  }
  Value taps = Sampler{}(flatten(unflatten(x, 1, {offsetGroups, -1}), 0, 2), places);
  if (node.has(4)) taps = taps * byGroup(node[4]);
  const Dim &rows = offsets.dim(5), &columns = offsets.dim(6);
  const Value sums = matMul(reshape(weights, {groups, floorDiv(weights.dim(0), groups), -1}),
                            reshape(taps, {x.dim(0), groups, -1, rows * columns}));
  const Value result = reshape(sums, {x.dim(0), -1, rows, columns});
  return node.has(3) ? result + along(node[3], 1, 4) : result;
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"AffineGrid", affineGrid, BesideTime}, {"DeformConv", deformConv, BesideTime},
    {"GridSample", gridSample, BesideTime}, {"Resize", resize, AlongTime},
    {"Upsample", resize, AlongTime},
};

}  // namespace

Operators imageOperators() { return kOperators; }

}  // namespace pulsify::onnx
