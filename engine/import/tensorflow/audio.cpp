// Spectrograms and MFCCs.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "engine/base/limits.h"
#include "engine/import/signal/spectrum.h"
#include "engine/import/tensorflow/operation.h"

namespace pulsify::tensorflow {
namespace {

/// The least filter bank output whose logarithm is taken.
constexpr double kMelFloor = 1e-12;

/// [samples, channels] to [channels, frames, bins].
Value spectrogram(Operation& op) {
  const int64_t size = op.node.integer("window_size");
  require(size >= 2, "the window has {} samples", size);
  const Value frames = window(moveAxis(op.ranked(0, 2), 0, 1), 1, size, op.node.integer("stride"));
  const Value tapered = frames * op.builder.constant(signal::taper(signal::Taper::Hann, size));
  const Value spectrum = signal::realFft(tapered, std::bit_ceil(static_cast<uint64_t>(size)));
  return signal::magnitude(spectrum, op.node.flag("magnitude_squared") ? 2 : 1);
}

/// HTK's filters, which leave out the bins up to the one that is nearest to the lower limit.
Tensor melFilters(const Operation& op, int64_t bins, int64_t bands) {
  const signal::MelBank bank{.sampleRate = op.realAt(1),
                             .fftSize = 2 * (bins - 1),
                             .bands = bands,
                             .low = op.node.real("lower_frequency_limit", 20),
                             .high = op.node.real("upper_frequency_limit", 4000),
                             .straightInMel = true};
  const Tensor filters = bank.matrix();
  const auto first = static_cast<int64_t>(1.5 + bank.low * bank.fftSize / bank.sampleRate);
  std::ranges::fill(filters.as<float>().first(std::min(first, bins) * bands), 0.0f);
  return filters;
}

/// The type II cosine transform, as [size, count].
Tensor cosineBasis(int64_t size, int64_t count) {
  const Tensor basis(Type::Float32, {size, count});
  for (int i = 0; i < basis.size(); i++) {
    const int64_t row = i / count, column = i % count;
    basis.setReal(i, std::sqrt(2.0 / size) * std::cos(std::numbers::pi / size * column * (row + 0.5)));
  }
  return basis;
}

Value mfcc(Operation& op) {
  const Value power = op.ranked(0, 3);
  const int64_t bins = power.extent(2), bands = op.node.integer("filterbank_channel_count", 40);
  const int64_t count = op.node.integer("dct_coefficient_count", 13);
  check(bands <= limits::kParts, Code::Limit, "it has {} bands, and the most is {}", bands, limits::kParts);
  require(count > 0 && count <= bands && bins >= 2, "{} bins cannot give {} bands and {} coefficients", bins, bands,
          count);
  const Value energies = matMul(map(Function::Sqrt, {power}), op.builder.constant(melFilters(op, bins, bands)));
  const Value logs = map(Function::Log, {clamp(energies, kMelFloor, INFINITY)});
  return matMul(logs, op.builder.constant(cosineBasis(bands, count)));
}

constexpr Operator kOperators[] = {
    {"AudioSpectrogram", spectrogram},
    {"Mfcc", mfcc},
};

}  // namespace

Operators audioOperators() { return kOperators; }

}  // namespace pulsify::tensorflow
