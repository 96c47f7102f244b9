// Operators that pool boxes of an image into grids of one size.
#include <algorithm>
#include <cmath>

#include "engine/base/limits.h"
#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {
namespace {

/// One channel of one image.
struct Plane {
  const float* pixels;
  int height, width;
};

/// A box's two ends on one axis, in the units that the node was given, and the cell of it that is being pooled.
struct Side {
  double from, to;
  int cell, cells;
};

using Pooling = std::function<double(const Plane&, const Side& down, const Side& across)>;

/// `boxes` is [count, 4], as left, top, right and bottom. `owners` says which image each is in.
Value poolBoxes(Value images, Value boxes, Value owners, int64_t rows, int64_t columns, const Pooling& pool) {
  check(boxes.dim(1) == 4 && owners.dims() == Dims{boxes.dim(0)} && rows > 0 && columns > 0, Code::InvalidInput,
        "it cannot pool boxes of dims {} in images {} to {} by {}", boxes.dims(), owners.dims(), rows, columns);
  const auto compute = [=](std::span<const Tensor> in, std::span<const Tensor> out) {
    const Ints& shape = in[0].shape();
    for (int i = 0; i < out[0].size(); i++) {
      const int box = i / (columns * rows * shape[1]), channel = i / (columns * rows) % shape[1];
      const int64_t owner = in[2].integer(box);
      check(owner >= 0 && owner < shape[0] && in[0].size() > 0, Code::InvalidInput, "it has no image {}", owner);
      const auto side = [&](int axis, int cell, int cells) {
        const Side result{in[1].real(4 * box + axis), in[1].real(4 * box + axis + 2), cell, cells};
        check(std::isfinite(result.to - result.from), Code::InvalidInput, "box {} is not finite", box);
        return result;
      };
      const float* pixels = &in[0].as<float>()[(owner * shape[1] + channel) * shape[2] * shape[3]];
      const Plane plane{pixels, static_cast<int>(shape[2]), static_cast<int>(shape[3])};
      out[0].setReal(i, pool(plane, side(1, i / columns % rows, rows), side(0, i % columns, columns)));
    }
  };
  const Fact result{images.type(), {boxes.dim(0), images.dim(1), rows, columns}};
  return call({{result}, 0, compute}, {cast(images, Type::Float32), boxes, owners})[0];
}

/// The sum, or the greatest, of the four weighted pixels around a place. Zero far outside the plane.
double interpolated(const Plane& plane, double y, double x, bool takesMax) {
  if (!(y >= -1 && y <= plane.height && x >= -1 && x <= plane.width)) return 0;
  y = std::clamp(y, 0.0, plane.height - 1.0);
  x = std::clamp(x, 0.0, plane.width - 1.0);
  double result = takesMax ? -INFINITY : 0;
  for (int corner = 0; corner < 4; corner++) {
    const int row = static_cast<int>(y) + corner / 2, column = static_cast<int>(x) + corner % 2;
    const float pixel = plane.pixels[std::min(row, plane.height - 1) * plane.width + std::min(column, plane.width - 1)];
    const double term = (1 - std::abs(y - row)) * (1 - std::abs(x - column)) * pixel;
    result = takesMax ? std::max(result, term) : result + term;
  }
  return result;
}

Value roiAlign(Operation& node) {
  const bool takesMax = node.choice("mode", "avg max");
  const bool isCentred =
      node.opset() >= 16 && !node.choice("coordinate_transformation_mode", "half_pixel output_half_pixel");
  const double scale = node.real("spatial_scale", 1), ratio = node.integer("sampling_ratio", 0);
  const auto pool = [=](const Plane& plane, const Side& down, const Side& across) {
    const auto sizeOf = [&](const Side& s) {
      return std::max((s.to - s.from) * scale, isCentred ? -INFINITY : 1.0) / s.cells;
    };
    const auto countOf = [&](const Side& s) { return ratio > 0 ? ratio : std::max(std::ceil(sizeOf(s)), 0.0); };
    const auto placeOf = [&](const Side& s, int sample) {
      return s.from * scale - 0.5 * isCentred + (s.cell + (sample + 0.5) / countOf(s)) * sizeOf(s);
    };
    const double count = countOf(down) * countOf(across);
    check(count <= limits::kTurns, Code::Limit, "a cell of a box needs more than {} samples", limits::kTurns);
    double result = 0;
    for (int i = 0; i < count; i++) {
      const int columns = countOf(across);
      const double value = interpolated(plane, placeOf(down, i / columns), placeOf(across, i % columns), takesMax);
      result = !takesMax ? result + value / count : i ? std::max(result, value) : value;
    }
    return result;
  };
  return poolBoxes(node.ranked(0, 4), node.ranked(1, 2), node[2], node.integer("output_height", 1),
                   node.integer("output_width", 1), pool);
}

Value maxRoiPool(Operation& node) {
  const double scale = node.real("spatial_scale", 1);
  const auto pool = [=](const Plane& plane, const Side& down, const Side& across) {
    const auto boundOf = [&](const Side& s, bool isEnd, double size) -> int {
      const double start = std::round(s.from * scale), length = std::max(std::round(s.to * scale) - start + 1, 1.0);
      const double place = start + length * (s.cell + isEnd) / s.cells;
      return std::fmin(std::fmax(isEnd ? std::ceil(place) : std::floor(place), 0), size);
    };
    std::optional<float> most;
    for (int row = boundOf(down, false, plane.height); row < boundOf(down, true, plane.height); row++) {
      for (int column = boundOf(across, false, plane.width); column < boundOf(across, true, plane.width); column++) {
        most = std::max(most.value_or(-INFINITY), plane.pixels[row * plane.width + column]);
      }
    }
    return most.value_or(0);
  };
  const Value boxes = node.ranked(1, 2);
  const Ints grid = node.integers("pooled_shape", 2, 0);
  return poolBoxes(node.ranked(0, 4), slice(boxes, 1, 1, 5), select(boxes, 1, 0), grid[0], grid[1], pool);
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"MaxRoiPool", maxRoiPool, Never},
    {"RoiAlign", roiAlign, Never},
};

}  // namespace

Operators regionOperators() { return kOperators; }

}  // namespace pulsify::onnx
