#include "engine/import/signal/operators.h"

#include <bit>

#include "engine/compose/arithmetic.h"
#include "engine/compose/convolution.h"
#include "engine/compose/shape.h"
#include "engine/import/signal/embedded.h"
#include "engine/import/signal/resample.h"
#include "engine/import/signal/series.h"
#include "engine/import/signal/spectrum.h"

namespace pulsify::signal {
namespace {

using onnx::Operation;
using onnx::Streams;

/// Bounds every size, count and rate that a stage is given.
constexpr int64_t kMost = 1 << 24;

int64_t bounded(const char* name, int64_t value, int64_t least = 1) {
  check(value >= least && value <= kMost, Code::InvalidInput, "{} must be from {} to {}, not {}", name, least, kMost,
        value);
  return value;
}

int64_t count(const Operation& node, const char* name) { return bounded(name, node.integer(name)); }

int64_t count(const Operation& node, const char* name, int64_t fallback, int64_t least = 1) {
  return bounded(name, node.integer(name, fallback), least);
}

int64_t axisOf(const Operation& node) { return node.integer("axis", -1); }

Value samples(const Operation& node) {
  check(node[0].type() == Type::Float32, Code::InvalidInput, "the stage takes float32, not {}", node[0].fact());
  return node[0];
}

Value resampleStage(Operation& node) {
  return resample(samples(node), axisOf(node), count(node, "from"), count(node, "to"));
}

Value frameStage(Operation& node) {
  const int64_t size = count(node, "size");
  const Value padded = pad(node[0], axisOf(node), count(node, "before", 0, 0), count(node, "after", 0, 0));
  return window(padded, axisOf(node), size, count(node, "hop", size));
}

Value overlapAddStage(Operation& node) { return overlapAdd(samples(node), -2, count(node, "hop")); }

Value matchLengthStage(Operation& node) { return withLength(node[0], axisOf(node), node[1].dim(axisOf(node))); }

Value rfftStage(Operation& node) { return realFft(samples(node), node[0].extent(-1)); }

Value inverseRfftStage(Operation& node) { return inverseRealFft(samples(node), count(node, "size")); }

Tensor windowOf(const Operation& node, int64_t frameSize) {
  if (!node.has("windowValues")) {
    const auto kind = static_cast<Taper>(node.choice("window", "rectangular hann sqrt-hann hamming blackman vorbis"));
    return taper(kind, count(node, "winLength", frameSize));
  }
  const std::vector<double>& values = node.reals("windowValues");
  check(count(node, "winLength", sizeOf(values)) == sizeOf(values), Code::InvalidInput,
        "the window has {} values, which is not winLength", sizeOf(values));
  return Tensor::ofReals(Type::Float32, {sizeOf(values)}, values);
}

Stft stftOf(const Operation& node) {
  constexpr PadMode kModes[] = {PadMode::Reflect, PadMode::Constant, PadMode::Edge};
  const int64_t size = count(node, "nFft");
  return {.size = size,
          .hop = count(node, "hopLength", size / 4),
          .window = windowOf(node, size),
          .centred = node.flag("center", true),
          .normalized = node.flag("normalized"),
          .padding = kModes[node.choice("padMode", "reflect constant replicate")]};
}

Value stftStage(Operation& node) { return stftOf(node).forward(samples(node)); }

Value inverseStftStage(Operation& node) {
  return stftOf(node).inverse(samples(node), node.has(1) ? std::optional(node[1].dim(-1)) : std::nullopt);
}

Value magnitudeStage(Operation& node) { return magnitude(samples(node), node.real("power", 1)); }

Value melStage(Operation& node) {
  const auto sampleRate = static_cast<double>(count(node, "sampleRate"));
  const MelBank bank{.sampleRate = sampleRate,
                     .fftSize = count(node, "nFft"),
                     .bands = count(node, "nMels", 128),
                     .low = node.real("fMin", 0),
                     .high = node.real("fMax", sampleRate / 2),
                     .scale = static_cast<MelScale>(node.choice("melScale", "slaney htk")),
                     .equalArea = node.choice("norm", "slaney none") == 0};
  check(node[0].dim(-2) == Dim(bank.fftSize / 2 + 1), Code::InvalidInput,
        "an nFft of {} means {} bins before the axis of frames, but the spectrogram is {}", bank.fftSize,
        bank.fftSize / 2 + 1, node[0].fact());
  return moveAxis(matMul(moveAxis(samples(node), -2, -1), node.builder().constant(bank.matrix())), -1, -2);
}

Value kaldiFbankStage(Operation& node) {
  constexpr Taper kWindows[] = {Taper::Povey, Taper::Hann, Taper::Hamming, Taper::Blackman, Taper::Rectangular};
  const auto sampleRate = static_cast<double>(count(node, "sampleRate", 16000));
  const auto duration = [&](const char* name, double fallback) {
    const double length = sampleRate * node.real(name, fallback) / 1000;
    check(length >= 1 && length <= kMost, Code::InvalidInput, "{} must span from 1 to {} samples", name, kMost);
    return static_cast<int64_t>(length);
  };
  const int64_t size = duration("frameLength", 25);
  const double high = node.real("highFreq", 0);
  const KaldiFbank fbank{.size = size,
                         .hop = duration("frameShift", 10),
                         .snipEdges = node.flag("snipEdges", true),
                         .removeDcOffset = node.flag("removeDcOffset", true),
                         .scale = node.real("scale", 32768),
                         .preemphasis = node.real("preemphasis", 0.97),
                         .window = kWindows[node.choice("window", "povey hann hamming blackman rectangular")],
                         .bank = {.sampleRate = sampleRate,
                                  .fftSize = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(size))),
                                  .bands = count(node, "numMelBins", 23),
                                  .low = node.real("lowFreq", 20),
                                  .high = high > 0 ? high : sampleRate / 2 + high,
                                  .straightInMel = true}};
  return fbank(samples(node));
}

Value runningAverageStage(Operation& node) {
  return runningAverage(samples(node), axisOf(node), node.real("decay"), node[1]);
}

constexpr onnx::Operator kOperators[] = {
    {"Apply", applyModel, Streams::AlongTime},
    {"Frame", frameStage, Streams::AlongTime},
    {"InverseRfft", inverseRfftStage, Streams::BesideTime},
    {"InverseStft", inverseStftStage, Streams::AlongTime},
    {"KaldiFbank", kaldiFbankStage, Streams::AlongTime},
    {"Magnitude", magnitudeStage, Streams::BesideTime},
    {"MatchLength", matchLengthStage, Streams::AlongTime},
    {"Mel", melStage, Streams::BesideTime},
    {"OverlapAdd", overlapAddStage, Streams::AlongTime},
    {"Resample", resampleStage, Streams::AlongTime},
    {"Rfft", rfftStage, Streams::BesideTime},
    {"RunningAverage", runningAverageStage, Streams::AlongTime},
    {"Step", stepModel, Streams::AlongTime},
    {"Stft", stftStage, Streams::AlongTime},
};

}  // namespace

onnx::Operators operators() { return kOperators; }

}  // namespace pulsify::signal
