#include "engine/passes/fourier.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/compose/arithmetic.h"
#include "engine/compose/shape.h"

namespace pulsify {
namespace {

/// Below this the product is as fast.
constexpr int kLeastSize = 32;
/// Of the largest weight. Analysis may be off by a few roundings, since a logarithm after it shows the weakest bins.
/// Synthesis adds all bins up, so its basis may also come from phases that were rounded to float32.
constexpr double kAnalysisTolerance = 1e-6, kSynthesisTolerance = 1e-4;

/// Weights by sample and coefficient.
struct Matrix {
  const float* data;
  int samples, coefficients, sampleStride, coefficientStride;

  double at(int k, int n) const { return data[k * sampleStride + n * coefficientStride]; }
};

/// How the coefficients hold the bins' real and imaginary parts.
enum class Layout : uint8_t { Halves, Pairs, Real, Imaginary };

struct Basis {
  Layout layout;
  int bins, size;
  std::vector<double> window, scales;

  int binOf(int n) const { return layout == Layout::Pairs ? n / 2 : n % bins; }
  bool isImaginary(int n) const { return layout == Layout::Pairs ? n % 2 : layout == Layout::Imaginary || n >= bins; }
};

class Fitter {
 public:
  Fitter(const Matrix& matrix, Basis& basis) : matrix_(matrix), basis_(basis), wave_(2 * basis.size) {
    for (int i = 0; i < basis.size; i++) {
      const double angle = 2 * std::numbers::pi * i / basis.size;
      wave_[i] = std::cos(angle);
      wave_[basis.size + i] = 2 * i % basis.size ? -std::sin(angle) : 0;
    }
  }

  bool fits(double tolerance) {
    findWindow();
    double largest = 0;
    for (const double value : basis_.window) largest = std::max(largest, std::abs(value));
    for (int n = 0; n < matrix_.coefficients; n++)
      if (!fitsCoefficient(n, largest * tolerance)) return false;
    return largest > 0;
  }

 private:
  /// Calls visit(k, the plain basis at k) for each sample of a coefficient.
  void alongWave(int n, auto visit) const {
    const double* wave = &wave_[basis_.isImaginary(n) ? basis_.size : 0];
    const int step = basis_.binOf(n), size = basis_.size;
    for (int k = 0, phase = 0; k < matrix_.samples; k++, phase += step - (phase + step >= size ? size : 0))
      visit(k, wave[phase]);
  }

  /// From a few bins after the first, which have one scale wherever the rest is a basis.
  void findWindow() {
    std::vector<double> energy(matrix_.samples, 1e-30);
    basis_.window.resize(matrix_.samples);
    for (int bin = 1; bin <= 8; bin++) {
      const int n = basis_.layout == Layout::Pairs ? 2 * bin : bin;
      alongWave(n, [&](int k, double wave) {
        basis_.window[k] += matrix_.at(k, n) * wave;
        energy[k] += wave * wave;
      });
    }
    for (int k = 0; k < matrix_.samples; k++) basis_.window[k] /= energy[k];
  }

  bool fitsCoefficient(int n, double tolerance) {
    double overlap = 0, energy = 1e-300;
    alongWave(n, [&](int k, double wave) {
      overlap += matrix_.at(k, n) * basis_.window[k] * wave;
      energy += basis_.window[k] * wave * basis_.window[k] * wave;
    });
    const double scale = basis_.scales.emplace_back(overlap / energy);
    bool fits = true;
    alongWave(n, [&](int k, double wave) {
      fits &= std::abs(matrix_.at(k, n) - scale * basis_.window[k] * wave) <= tolerance;
    });
    return fits;
  }

  const Matrix& matrix_;
  Basis& basis_;
  std::vector<double> wave_;  ///< One turn of the cosine, then one of minus the sine.
};

/// Whether the first bins follow cos((b + 1) x) + cos((b - 1) x) = 2 cos(x) cos(b x) at a few samples, as sines do too.
/// It costs next to nothing, and other weights fail it.
bool looksLikeWaves(const Matrix& matrix, int stride) {
  for (int k = 1; k < matrix.samples; k += matrix.samples / 7) {
    const auto bin = [&](int b) { return matrix.at(k, b * stride); };
    const double size = std::abs(bin(1)) + std::abs(bin(2)) + std::abs(bin(3)) + std::abs(bin(4));
    if (!(std::abs((bin(1) + bin(3)) * bin(3) - (bin(2) + bin(4)) * bin(2)) <= 1e-3 * size * size + 1e-12))
      return false;
  }
  return true;
}

std::optional<Basis> basisOf(const Matrix& matrix, double tolerance) {
  for (const Layout layout : {Layout::Halves, Layout::Pairs, Layout::Real, Layout::Imaginary}) {
    const int parts = layout <= Layout::Pairs ? 2 : 1, bins = matrix.coefficients / parts;
    if (matrix.coefficients % parts || !looksLikeWaves(matrix, layout == Layout::Pairs ? 2 : 1)) continue;
    for (const int size : {2 * bins - 2, 2 * bins - 1, 2 * bins})
      if (Basis basis{layout, bins, size}; size >= matrix.samples && Fitter(matrix, basis).fits(tolerance))
        return basis;
  }
  return {};
}

Value times(Value x, const std::vector<double>& factors) {
  return x * x.builder->constant(Tensor::ofReals(Type::Float32, {sizeOf(factors)}, factors));
}

Value analyse(Value samples, const Basis& basis) {
  const Value padded = pad(times(samples, basis.window), -1, 0, basis.size - samples.extent(-1));
  Value spectrum = slice(fft(unsqueeze(padded, {-1}), Transform::Real, basis.size), -2, 0, basis.bins);
  if (basis.layout > Layout::Pairs) return times(select(spectrum, -1, basis.layout == Layout::Imaginary), basis.scales);
  if (basis.layout == Layout::Halves) spectrum = moveAxis(spectrum, -1, -2);
  return times(flatten(spectrum, spectrum.rank() - 2, spectrum.rank()), basis.scales);
}

Value synthesise(Value coefficients, Basis basis) {
  // The inverse transform divides by its size, and counts a bin twice where it has a mirror image.
  for (int n = 0; n < sizeOf(basis.scales); n++)
    basis.scales[n] *= 2 * basis.binOf(n) % basis.size ? basis.size / 2.0 : basis.size;
  Value spectrum = times(coefficients, basis.scales);
  if (basis.layout > Layout::Pairs)
    spectrum = pad(unsqueeze(spectrum, {-1}), -1, basis.isImaginary(0), !basis.isImaginary(0));
  else if (basis.layout == Layout::Pairs) spectrum = unflatten(spectrum, -1, {basis.bins, 2});
  else spectrum = moveAxis(unflatten(spectrum, -1, {2, basis.bins}), -2, -1);
  const Value samples = fft(pad(spectrum, -2, 0, basis.size / 2 + 1 - basis.bins), Transform::InverseReal, basis.size);
  return times(slice(squeeze(samples, {-1}), -1, 0, sizeOf(basis.window)), basis.window);
}

}  // namespace

std::optional<Value> recogniseFourier(const Rewriter& rewriter, const Node& node) {
  const auto* contract = node.as<op::Contract>();
  if (!contract || contract->axes.size() != 1 || node.inputs.size() != 2 || contract->activates()) return {};
  Value x = rewriter[node.inputs[0]], weights = rewriter[node.inputs[1]];
  if (x.constant()) std::swap(x, weights);
  if (!weights.constant()) return {};
  const int summed = contract->axes[0];
  Axes others = axesBetween(0, weights.rank());
  std::erase_if(others, [&](int axis) { return axis == summed || weights.dims()[axis] == 1; });
  if (others.size() != 1 || x.dims()[others[0]] != 1) return {};
  const int own = others[0], in = static_cast<int>(weights.extent(summed)), out = static_cast<int>(weights.extent(own));
  if (std::min(in, out) < kLeastSize) return {};

  const float* data = weights.constant()->as<float>().data();
  const int inStride = summed < own ? out : 1, outStride = summed < own ? 1 : in;
  Value result;
  if (const auto basis = basisOf({data, in, out, inStride, outStride}, kAnalysisTolerance))
    result = analyse(moveAxis(x, summed, -1), *basis);
  else if (const auto inverse = basisOf({data, out, in, outStride, inStride}, kSynthesisTolerance))
    result = synthesise(moveAxis(x, summed, -1), *inverse);
  else return {};
  Axes order = axesBetween(0, x.rank());
  std::swap(order[own - (own > summed)], order.back());
  return reshape(transpose(result, order), rewriter.source().dims(node.output));
}

}  // namespace pulsify
