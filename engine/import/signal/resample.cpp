#include "engine/import/signal/resample.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/compose/arithmetic.h"
#include "engine/compose/shape.h"
#include "engine/import/signal/design.h"

namespace pulsify::signal {
namespace {

constexpr int64_t kLeastRate = 1000, kMostRate = 384'000;
/// Leaves room for the images of two stages to add up.
constexpr double kRejectionDb = 98;
/// Where the sharp filter starts to fall, over the lower Nyquist frequency. It has lost under 0.1 dB by 0.9.
constexpr double kPassEdge = 0.885;
/// One stage will do if its pattern repeats this many times a second.
constexpr int64_t kEnoughRepeats = 1000;
/// Results that are computed together, so that they fill vectors.
constexpr int64_t kLeastColumns = 8;
/// A larger matrix would be nearly all zeros, so each result gathers its own taps.
constexpr int64_t kMostMatrixSize = 1 << 17;

double real(int64_t value) { return static_cast<double>(value); }

/// One polyphase filter, which turns each `down` samples into `up`.
class Stage {
 public:
  /// The edges are in Hz. The result begins `lead` samples before time zero, for the next stage to look back on.
  Stage(int64_t from, int64_t to, double passEdge, double stopEdge, int64_t lead)
      : filter_(passEdge / real(from), stopEdge / real(from), kRejectionDb),
        from_(from),
        up_(roundUp(kLeastColumns, to / std::gcd(from, to))),
        down_(up_ * from / to),
        lead_(lead),
        history_(static_cast<int64_t>(real(lead * down_) / real(up_) + filter_.reach())),
        size_(static_cast<int64_t>(centre(up_ - 1) + filter_.reach()) + 1) {}

  /// How many samples before time zero the input must begin.
  int64_t history() const { return history_; }
  /// The seconds that a window spans.
  double duration() const { return real(size_) / real(from_); }

  /// Along the last axis.
  Value operator()(Value signal) const {
    const Value windows = window(signal, -1, size_, down_);
    const Value blocks = size_ * up_ <= kMostMatrixSize ? multiply(windows) : gatherTaps(windows);
    return flatten(blocks, signal.rank() - 1, blocks.rank());
  }

 private:
  /// Where in its window a result lies.
  double centre(int64_t column) const { return real(history_) + real((column - lead_) * down_) / real(up_); }

  Value multiply(Value windows) const {
    const Tensor matrix(Type::Float32, {size_, up_});
    for (int i = 0; i < matrix.size(); i++) matrix.setReal(i, filter_(real(i / up_) - centre(i % up_)));
    return matMul(windows, windows.builder->constant(matrix));
  }

  Value gatherTaps(Value windows) const {
    const auto taps = static_cast<int64_t>(2 * filter_.reach()) + 1;
    const Tensor indices(Type::Int64, {up_, taps}), weights(Type::Float32, {up_, taps});
    for (int i = 0; i < indices.size(); i++) {
      const double place = centre(i / taps);
      const int64_t index = std::max(static_cast<int64_t>(place + filter_.reach()) + 1, taps) - taps + i % taps;
      indices.setInteger(i, index);
      weights.setReal(i, filter_(real(index) - place));
    }
    Builder& builder = *windows.builder;
    return contract(gather(windows, -1, builder.constant(indices)), builder.constant(weights), {-1});
  }

  LowPass filter_;
  int64_t from_, up_, down_, lead_, history_, size_;
};

/// The rate to pass through that makes results wait least: a simple multiple of `low`, from 1.25 to 2.5 times it.
int64_t middleRate(int64_t low, int64_t high) {
  const auto wait = [&](int64_t rate) {
    const double reach = LowPass(0, real(rate - low), kRejectionDb).reach();
    return 1 / real(std::gcd(low, rate)) + 1 / real(std::gcd(rate, high)) + reach;
  };
  int64_t best = 2 * low;
  for (int64_t parts = 2; parts <= 64; parts++) {
    if (low % parts != 0) continue;
    for (int64_t taken = ceilDiv(5 * parts, 4); taken <= 5 * parts / 2; taken++) {
      if (wait(low / parts * taken) < wait(best)) best = low / parts * taken;
    }
  }
  return best;
}

/// In the order in which they apply.
std::vector<Stage> stagesFor(int64_t from, int64_t to) {
  const auto [low, high] = std::minmax(from, to);
  const double nyquist = real(low) / 2;
  if (std::gcd(from, to) >= kEnoughRepeats) return {Stage(from, to, kPassEdge * nyquist, nyquist, 0)};

  const int64_t middle = middleRate(low, high);
  const auto stage = [&](int64_t in, int64_t out, bool sharp, int64_t lead) {
    return sharp ? Stage(in, out, kPassEdge * nyquist, nyquist, lead)
                 : Stage(in, out, nyquist, real(middle) - nyquist, lead);
  };
  const Stage second = stage(middle, to, to == low, 0);
  return {stage(from, middle, from == low, second.history()), second};
}

}  // namespace

Value resample(Value signal, int64_t axis, int64_t from, int64_t to) {
  if (from == to) return signal;
  check(std::min(from, to) >= kLeastRate && std::max(from, to) <= kMostRate, Code::Limit,
        "cannot resample from {} to {} Hz: rates must be from {} to {} Hz", from, to, kLeastRate, kMostRate);
  const std::vector<Stage> stages = stagesFor(from, to);
  double tail = 0;
  for (const Stage& stage : stages) tail += stage.duration();

  Value result = pad(moveAxis(signal, axis, -1), -1, stages.front().history(), std::llround(tail * real(from)) + 1);
  for (const Stage& stage : stages) result = stage(result);
  const int64_t common = std::gcd(from, to);
  return moveAxis(slice(result, -1, 0, ceilDiv(signal.dim(axis) * (to / common), from / common)), -1, axis);
}

}  // namespace pulsify::signal
