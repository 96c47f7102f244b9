#include "engine/import/signal/design.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "engine/base/error.h"

namespace pulsify::signal {
namespace {

using std::numbers::pi;

double taperAt(Taper kind, double index, double period) {
  const double sine = std::sin(pi * index / period);
  const double hann = sine * sine;
  switch (kind) {
    case Taper::Rectangular: return 1;
    case Taper::Hann: return hann;
    case Taper::SqrtHann: return sine;
    case Taper::Hamming: return 0.08 + 0.92 * hann;
    case Taper::Blackman: return hann * (0.36 + 0.64 * hann);
    case Taper::Povey: return std::pow(hann, 0.85);
    case Taper::Vorbis: return std::sin(pi / 2 * std::pow(std::sin(pi * (index + 0.5) / period), 2));
  }
  std::unreachable();
}

/// The modified Bessel function of order zero, by its series. Emscripten's library lacks `std::cyl_bessel_i`.
double besselI0(double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; term > sum * 1e-12; k++) {
    term *= x * x / (4.0 * k * k);
    sum += term;
  }
  return sum;
}

// Slaney's scale is linear up to a knee and logarithmic above it.
constexpr double kKneeHz = 1000, kKneeMel = 15;
const double kLogStep = std::log(6.4) / 27;

double toMel(MelScale scale, double hz) {
  if (scale == MelScale::Htk) return 1127 * std::log1p(hz / 700);
  return hz < kKneeHz ? hz * kKneeMel / kKneeHz : kKneeMel + std::log(hz / kKneeHz) / kLogStep;
}

double toHz(MelScale scale, double mel) {
  if (scale == MelScale::Htk) return 700 * std::expm1(mel / 1127);
  return mel < kKneeMel ? mel * kKneeHz / kKneeMel : kKneeHz * std::exp((mel - kKneeMel) * kLogStep);
}

}  // namespace

Tensor taper(Taper kind, int64_t size, bool periodic) {
  const Tensor window(Type::Float32, {size});
  const auto period = static_cast<double>(periodic ? size : size - 1);
  for (int i = 0; i < size; i++) window.setReal(i, size == 1 ? 1 : taperAt(kind, i, period));
  return window;
}

// The length and the shape parameter are Kaiser's estimates.
LowPass::LowPass(double passEdge, double stopEdge, double rejectionDb)
    : cutoff_((passEdge + stopEdge) / 2),
      reach_((rejectionDb - 7.95) / (2.285 * 2 * pi * (stopEdge - passEdge)) / 2),
      beta_(0.1102 * (rejectionDb - 8.7)),
      gain_(2 * cutoff_ / besselI0(beta_)) {}

double LowPass::operator()(double time) const {
  const double place = time / reach_;
  if (std::abs(place) >= 1) return 0;
  const double angle = 2 * pi * cutoff_ * time;
  return gain_ * (angle == 0 ? 1 : std::sin(angle) / angle) * besselI0(beta_ * std::sqrt(1 - place * place));
}

Tensor MelBank::matrix() const {
  check(low >= 0 && low < high && high <= sampleRate / 2, Code::InvalidInput,
        "the bands run from {} to {} Hz, but must lie between 0 and half the sample rate of {} Hz", low, high,
        sampleRate);
  const int64_t bins = fftSize / 2 + 1;
  const Tensor weights(Type::Float32, {bins, bands});
  const double first = toMel(scale, low);
  const double step = (toMel(scale, high) - first) / static_cast<double>(bands + 1);
  const auto corner = [&](int index) {
    return straightInMel ? first + index * step : toHz(scale, first + index * step);
  };

  for (int band = 0; band < bands; band++) {
    const double left = corner(band), centre = corner(band + 1), right = corner(band + 2);
    const double peak = equalArea ? 2 / (right - left) : 1;
    for (int bin = 0; bin < bins; bin++) {
      const double hz = bin * sampleRate / static_cast<double>(fftSize);
      const double place = straightInMel ? toMel(scale, hz) : hz;
      const double height = std::min((place - left) / (centre - left), (right - place) / (right - centre));
      weights.setReal(bin * static_cast<int>(bands) + band, peak * std::max(height, 0.0));
    }
  }
  return weights;
}

}  // namespace pulsify::signal
