// Fourier transforms, and their windows and filter banks.
#include <cmath>
#include <numbers>

#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {
namespace {

/// Transforms the last axis but one, cut or filled to `size`. The last axis tells reals from complex numbers.
Value transformed(Value x, int64_t size, bool inverse, bool onesided) {
  const int64_t parts = x.extent(-1), bins = size / 2 + 1;
  check(size > 0 && (parts == 1 || parts == 2), Code::InvalidInput, "it has no transform of size {} for dims {}", size,
        x.dims());
  const Type type = x.type();
  x = cast(x, Type::Float32);
  x = pad(x, -2, 0, (inverse && onesided ? bins : size) - x.extent(-2));
  if (onesided && !inverse && parts == 1) return cast(fft(x, Transform::Real, size), type);

  const Transform transform = !inverse   ? Transform::Complex
                              : onesided ? Transform::InverseReal
                                         : Transform::InverseComplex;
  const Value result = cast(fft(pad(x, -1, 0, 2 - parts), transform, size), type);
  return onesided && !inverse ? slice(result, -2, 0, bins) : result;
}

Value dft(Operation& node) {
  const int axis = node[0].axis(node.has(2) ? node.integerAt(2) : node.integer("axis", node.opset() < 20 ? 1 : -2));
  require(axis < node[0].rank() - 1, "the last axis holds real and imaginary parts, and cannot be transformed");
  const bool inverse = node.flag("inverse"), onesided = node.flag("onesided");
  const int64_t length = node[0].extent(axis);
  const int64_t size = node.has(1) ? node.integerAt(1) : inverse && onesided ? 2 * (length - 1) : length;
  return moveAxis(transformed(moveAxis(node[0], axis, -2), size, inverse, onesided), -2, axis);
}

Value stft(Operation& node) {
  // PyTorch leaves out the last axis of a real signal.
  const Value signal = node[0].rank() == 2 ? unsqueeze(node[0], {2}) : node.ranked(0, 3);
  const int64_t size = node.has(3) ? node.integerAt(3) : node[2].extent(0);
  Value frames = window(signal, 1, size, node.integerAt(1));
  if (node.has(2)) frames = frames * node.ranked(2, 1);
  return transformed(moveAxis(frames, 2, 3), size, false, node.flag("onesided", true));
}

/// A sum of cosines with these weights.
Value cosineWindow(Operation& node, double constant, double first, double second = 0) {
  const int64_t size = node.integerAt(0);
  const Value places = cast(position(node.builder(), size), Type::Float64);
  const Value angles = places * (2 * std::numbers::pi / (size - !node.flag("periodic", true)));
  const Value sum = map(Function::Cos, {angles * 2}) * second - map(Function::Cos, {angles}) * first + constant;
  return cast(sum, typeAt(node, "output_datatype", Type::Float32));
}

Value hammingWindow(Operation& node) {
  if (node.opset() < 29) return cosineWindow(node, 25.0 / 46, 21.0 / 46);
  return cosineWindow(node, node.real("alpha", 0.54), node.real("beta", 0.46));
}

Value melWeightMatrix(Operation& node) {
  const int64_t bands = node.integerAt(0), size = node.integerAt(1), bins = size / 2 + 1;
  const Tensor weights(Type::Float32, {bins, bands});
  const auto melOf = [&](int input) { return std::log10(1 + node.realAt(input) / 700); };
  const double low = melOf(3), step = (melOf(4) - low) / (bands + 2), binsPerHertz = (size + 1.0) / node.realAt(2);
  const auto corner = [&](int i) { return std::floor(700 * (std::pow(10, low + i * step) - 1) * binsPerHertz); };
  for (int i = 0; i < weights.size(); i++) {
    const int bin = i / bands, band = i % bands;
    const double centre = corner(band + 1), foot = corner(bin < centre ? band : band + 2);
    weights.setReal(i, bin == centre ? 1 : foot == centre ? 0 : std::max((bin - foot) / (centre - foot), 0.0));
  }
  return cast(node.builder().constant(weights), typeAt(node, "output_datatype", Type::Float32));
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"BlackmanWindow", [](Operation& node) { return cosineWindow(node, 0.42, 0.5, 0.08); }, Always},
    {"DFT", dft, BesideTime},
    {"HammingWindow", hammingWindow, Always},
    {"HannWindow", [](Operation& node) { return cosineWindow(node, 0.5, 0.5); }, Always},
    {"MelWeightMatrix", melWeightMatrix, Always},
    {"STFT", stft, AlongTime},
};

}  // namespace

Operators spectralOperators() { return kOperators; }

}  // namespace pulsify::onnx
