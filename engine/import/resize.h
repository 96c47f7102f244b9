// Resampling one axis by interpolation, as image libraries do it.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

/// The enumerators are in the order in which ONNX's Resize lists its choices, defaults first.
struct Resampling {
  enum class Kernel : uint8_t { Nearest, Linear, Cubic };
  /// Where on the input each output lies.
  enum class Grid : uint8_t { HalfPixel, Symmetric, PytorchHalfPixel, AlignCorners, Asymmetric, TfNearest, Crop };
  enum class Rounding : uint8_t { HalfDown, HalfUp, Floor, Ceil };

  Kernel kernel = Kernel::Nearest;
  Grid grid = Grid::HalfPixel;
  Rounding rounding = Rounding::HalfDown;
  double cubicCoefficient = -0.75;
  bool antialias = false;
  bool excludeOutside = false;
  /// For Grid::Crop: the part of the axis to take, as fractions of it, and the value beyond the axis.
  double cropStart = 0, cropEnd = 1, outside = 0;
};

/// To `length` elements. Along time, that must be a fixed multiple or fraction of the input's length.
Value resizeTo(Value x, int axis, const Dim& length, const Resampling& how);
/// To floor(length * scale) elements, or to `length` if it is given.
Value resizeBy(Value x, int axis, double scale, const Resampling& how, std::optional<Dim> length = {});

}  // namespace pulsify
