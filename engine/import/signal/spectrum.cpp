#include "engine/import/signal/spectrum.h"

#include <algorithm>
#include <cmath>

#include "engine/compose/arithmetic.h"
#include "engine/compose/convolution.h"
#include "engine/compose/shape.h"
#include "engine/import/signal/series.h"

namespace pulsify::signal {
namespace {

/// Where squared windows sum to less than this, a signal cannot be recovered from its frames.
constexpr double kLeastOverlap = 1e-11;

/// The window in the middle of a whole frame, times `gain` and then raised to `power`.
Tensor framed(const Stft& stft, double gain, int power = 1) {
  const int length = stft.window.size();
  check(length <= stft.size, Code::InvalidInput, "the window has {} values, more than the {} of a frame", length,
        stft.size);
  const Tensor result(Type::Float32, {stft.size});
  const int offset = static_cast<int>(stft.size - length) / 2;
  for (int i = 0; i < length; i++) result.setReal(offset + i, std::pow(gain * stft.window.real(i), power));
  return result;
}

double scaleOf(const Stft& stft) { return stft.normalized ? std::sqrt(static_cast<double>(stft.size)) : 1; }

void checkInvertible(const Tensor& squares, int64_t hop) {
  for (int64_t phase = 0; phase < hop; phase++) {
    double sum = 0;
    for (int64_t i = phase; i < squares.size(); i += hop) sum += squares.real(static_cast<int>(i));
    check(sum > kLeastOverlap, Code::InvalidInput,
          "at a hop of {} the windows leave gaps, so the signal cannot be recovered; use a shorter hop", hop);
  }
}

/// Without `snipEdges`, frame t is centred on the middle of hop t, and there is one for each hop, rounded.
Value kaldiFrames(Value signal, const KaldiFbank& options) {
  const int64_t size = options.size, hop = options.hop;
  if (options.snipEdges) return window(signal, -1, size, hop);
  const int64_t before = size / 2 - hop / 2;
  check(before >= 0, Code::InvalidInput, "without snipEdges, frameShift must not exceed frameLength");
  return window(padSymmetric(signal, before, size - before - hop + hop / 2), -1, size, hop);
}

}  // namespace

Value realFft(Value frames, int64_t size) {
  return fft(unsqueeze(pad(frames, -1, 0, size - frames.extent(-1)), {-1}), Transform::Real, size);
}

Value inverseRealFft(Value spectrum, int64_t size) {
  check(spectrum.extent(-2) == size / 2 + 1 && spectrum.extent(-1) == 2, Code::InvalidInput,
        "frames of {} samples need {} complex bins, but the spectrum is {}", size, size / 2 + 1, spectrum.fact());
  return squeeze(fft(spectrum, Transform::InverseReal, size), {-1});
}

Value magnitude(Value spectrum, double power) {
  check(spectrum.dim(-1) == Dim(2), Code::InvalidInput,
        "a spectrum has real and imaginary parts on its last axis, but this is {}", spectrum.fact());
  const Value real = select(spectrum, -1, 0), imaginary = select(spectrum, -1, 1);
  const Value energy = real * real + imaginary * imaginary;
  if (power == 2) return energy;
  return power == 1 ? map(Function::Sqrt, {energy}) : map(Function::Pow, {energy, scalarLike(energy, power / 2)});
}

Value Stft::forward(Value signal) const {
  if (centred) signal = pad(signal, -1, size / 2, size / 2, padding);
  const Value weights = signal.builder->constant(framed(*this, 1 / scaleOf(*this)));
  return moveAxis(realFft(pulsify::window(signal, -1, size, hop) * weights, size), -2, -3);
}

Value Stft::inverse(Value spectrum, const std::optional<Dim>& length) const {
  Builder& builder = *spectrum.builder;
  const Tensor squares = framed(*this, 1, 2);
  checkInvertible(squares, hop);
  const Value frames = inverseRealFft(moveAxis(spectrum, -3, -2), size);
  const Value sum = overlapAdd(frames * builder.constant(framed(*this, scaleOf(*this))), -2, hop);

  // Fewer frames overlap at the two ends, so the divisor is summed just as the signal is.
  const Value overlap = overlapAdd(broadcast(builder.constant(squares), {frames.dim(-2), size}), 0, hop);
  const Value signal = sum / clamp(overlap, kLeastOverlap, INFINITY);
  const int64_t margin = centred ? size / 2 : 0;
  return length ? withLength(pad(signal, -1, -margin, 0), -1, *length) : pad(signal, -1, -margin, -margin);
}

Value KaldiFbank::operator()(Value signal) const {
  Builder& builder = *signal.builder;
  Value frames = kaldiFrames(signal, *this);
  if (removeDcOffset) frames = frames - reduce(Reduction::Mean, frames, {-1});
  if (preemphasis != 0) frames = frames - pad(slice(frames, -1, 0, -1), -1, 1, 0, PadMode::Edge) * preemphasis;
  frames = frames * (builder.constant(taper(window, size, false)) * scale);
  const Value energies = matMul(magnitude(realFft(frames, bank.fftSize), 2), builder.constant(bank.matrix()));
  return map(Function::Log, {clamp(energies, std::numeric_limits<float>::epsilon(), INFINITY)});
}

}  // namespace pulsify::signal
