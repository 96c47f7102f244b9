#include "engine/compose/convolution.h"

#include <algorithm>
#include <cmath>

#include "engine/base/limits.h"
#include "engine/compose/arithmetic.h"
#include "engine/compose/shape.h"

namespace pulsify {
namespace {

/// The axes before the spatial ones: batch and channels.
constexpr int kLeading = 2;

void checkRank(Value x, const Sweeps& sweeps) {
  check(x.rank() == kLeading + sizeOf(sweeps), Code::InvalidInput,
        "it works on {} spatial axes, so it needs {} axes, and has the shape {}", sweeps.size(),
        kLeading + sweeps.size(), x.dims());
}

void checkWeights(Value x, Value weights, const Sweeps& sweeps, int64_t groups, int64_t channels) {
  checkRank(x, sweeps);
  check(groups > 0 && weights.extent(0) % groups == 0, Code::InvalidModel, "weights {} do not divide into {} groups",
        weights.dims(), groups);
  check(x.extent(1) == channels, Code::InvalidInput, "its weights {} need {} channels, and its input has the shape {}",
        weights.dims(), channels, x.dims());
  for (int i = 0; i < sizeOf(sweeps); i++)
    check(weights.extent(kLeading + i) == sweeps[i].size, Code::InvalidModel,
          "weights {} do not have the kernel's size {}", weights.dims(), sweeps[i].size);
}

/// `shortest` is the least length of each axis that has a result.
Value windowsOf(Value x, const Sweeps& sweeps, double padding, int64_t shortest) {
  checkRank(x, sweeps);
  for (int i = 0; i < sizeOf(sweeps); i++)
    x = pad(x, op::Pad{kLeading + i, sweeps[i].before, sweeps[i].after, PadMode::Constant, padding, shortest});
  // Time is windowed first, or its queue would hold each element once for every window that it is in.
  Axes spatial = axesBetween(0, sizeOf(sweeps)), order = axesBetween(0, x.rank());
  if (const int time = timeAxisOf(x.dims()) - kLeading; time > 0) std::swap(spatial[0], spatial[time]);
  for (const int i : spatial) x = window(x, kLeading + i, sweeps[i].size, sweeps[i].stride, sweeps[i].dilation);
  for (const int i : inverseOf(spatial)) order.push_back(kLeading + sizeOf(sweeps) + i);
  return transpose(x, order);
}

/// `windows` [batch, channels, placements..., taps...] times `weights` [groups, phases..., outputs, inputs, taps...].
/// Each placement gives one element for each phase.
Value multiplyWindows(Value windows, Value weights, std::optional<Value> bias, int spatial) {
  const int phases = 2, outputs = phases + spatial, inputs = outputs + 1, placements = inputs + 1;
  Dims ofWeights = withRank(weights, weights.rank() + 1).dims();
  ofWeights.insert(ofWeights.begin() + placements, spatial, 1);
  Dims ofInput = unflatten(windows, 1, {ofWeights[1], ofWeights[inputs]}).dims();
  ofInput.insert(ofInput.begin() + phases, spatial + 1, 1);
  Ints summed{inputs};
  Axes order{0, 1, outputs, inputs};
  Dims dims{windows.dim(0), ofWeights[1] * ofWeights[outputs]};
  for (int i = 0; i < spatial; i++) {
    summed.push_back(placements + spatial + i);
    order.insert(order.end(), {placements + i, placements + spatial + i, phases + i});
    dims.push_back(ofInput[placements + i] * ofWeights[phases + i]);
  }
  const Value result =
      reshape(transpose(contract(reshape(windows, ofInput), reshape(weights, ofWeights), summed), order), dims);
  if (!bias) return result;
  Dims ofBias(spatial + 1, 1);
  ofBias[0] = dims[1];
  return result + reshape(*bias, ofBias);
}

/// Drops the taps that see only padding, as most do where the input is shorter than the kernel.
Value withoutIdleTaps(Value weights, int axis, Sweep& sweep, const Dim& input) {
  const Dim room = input + sweep.before + sweep.after - sweep.span();
  if (!room.isConstant() || !input.isConstant() || room.value() < 0) return weights;
  const int64_t length = input.value(), before = sweep.before.value(),
                travel = room.value() / sweep.stride * sweep.stride;
  const int64_t first = std::max<int64_t>(ceilDiv(before - travel, sweep.dilation), 0);
  const int64_t end = std::min(floorDiv(length - 1 + before, sweep.dilation) + 1, sweep.size);
  if (end - first == sweep.size || end <= first || sweep.after.value() < 0) return weights;
  sweep.size = end - first;
  sweep.before = before - first * sweep.dilation;
  sweep.after = travel + sweep.span() - length - sweep.before;
  return slice(weights, axis, first, end);
}

/// A transposed convolution is an ordinary one that gives `stride` results a placement, so nothing overlaps and nothing
/// is summed twice. Splits the weights' axis into [taps, phases], and returns the sweep of that convolution.
Sweep polyphase(Value& weights, int axis, const Sweep& sweep) {
  const int64_t span = sweep.span(), stride = sweep.stride;
  Sweep plain{sweep.size, 1, sweep.dilation};
  if (stride > 1) {
    plain = {ceilDiv(span, stride), 1, 1};
    const Value spread = flatten(pad(unsqueeze(weights, {axis + 1}), axis + 1, 0, sweep.dilation - 1), axis, axis + 2);
    weights = pad(spread, axis, 0, plain.size * stride - spread.extent(axis));
  }
  weights = reverse(unflatten(weights, axis, {plain.size, stride}), axis);
  plain.before = plain.span() - 1 - floorDiv(sweep.before.settled().value(), stride);
  plain.after = ceilDiv(span - stride - sweep.after.settled().value(), stride);
  return plain;
}

/// A synthesis filter bank: long frames from many channels, summed into one. In this form a pass can tell a Fourier
/// basis.
Value synthesize(Value x, Value weights, std::optional<Value> bias, const Sweep& sweep) {
  const Value frames = contract(unsqueeze(x, {-1}), weights, {1});
  const Value result = pad(overlapAdd(frames, 2, sweep.stride), 2, -sweep.before, -sweep.after);
  return bias ? result + reshape(*bias, {1}) : result;
}

Value reduceTaps(Reduction reduction, Value windows, int spatial) {
  Ints taps;
  for (int i = 0; i < spatial; i++) taps.push_back(-1 - i);
  return reduce(reduction, windows, taps, false);
}

}  // namespace

int64_t Sweep::span() const {
  check(std::min({size, stride, dilation}) > 0, Code::InvalidModel,
        "a kernel has size {}, stride {} and dilation {}, and each must be positive", size, stride, dilation);
  const int64_t covered = checkedAdd(checkedMultiply(size - 1, dilation), 1);
  for (const Dim& extent : {Dim(covered), before, after})
    check(extent.at(1) >= -limits::kBytes && extent.at(1) <= limits::kBytes, Code::Limit,
          "a kernel spans {} elements and pads by {} and {}, which is more than a tensor can have", covered, before,
          after);
  return covered;
}

void Sweep::padSame(const Dim& length, bool lower) {
  const int64_t covered = span();
  const Dim total = max((ceilDiv(length, stride) - 1) * stride + covered - length, 0).settled();
  before = (lower ? ceilDiv(total, 2) : floorDiv(total, 2)).settled();
  after = total - before;
}

Value windows(Value x, const Sweeps& sweeps, double padding) { return windowsOf(x, sweeps, padding, 0); }

Value convolve(Value x, Value weights, std::optional<Value> bias, const Sweeps& sweeps, int64_t groups) {
  checkRank(weights, sweeps);
  checkWeights(x, weights, sweeps, groups, checkedMultiply(weights.extent(1), groups));
  Sweeps trimmed = sweeps;
  for (int i = 0; i < sizeOf(sweeps); i++)
    weights = withoutIdleTaps(weights, kLeading + i, trimmed[i], x.dim(kLeading + i));
  Dims parts(sweeps.size() + 2, 1);
  parts.front() = groups;
  parts.back() = weights.extent(0) / groups;
  return multiplyWindows(windows(x, trimmed), unflatten(weights, 0, parts), bias, sizeOf(sweeps));
}

Value convolveTransposed(Value x, Value weights, std::optional<Value> bias, const Sweeps& sweeps, int64_t groups) {
  checkRank(weights, sweeps);
  checkWeights(x, weights, sweeps, groups, weights.extent(0));
  const int spatial = sizeOf(sweeps);
  if (spatial == 1 && groups == 1 && weights.extent(1) == 1 && sweeps[0].span() == sweeps[0].size &&
      sweeps[0].size >= 64 && sweeps[0].size / 16 <= sweeps[0].stride && sweeps[0].stride <= sweeps[0].size)
    return synthesize(x, weights, bias, sweeps[0]);

  // [groups, inputs, outputs, taps, phases, taps, phases...]
  weights = unflatten(weights, 0, {groups, weights.extent(0) / groups});
  Sweeps plain;
  Axes order{0, 2, 1};
  for (int i = 0; i < spatial; i++) {
    plain.push_back(polyphase(weights, 3 + 2 * i, sweeps[i]));
    order.insert(order.begin() + 1 + i, 4 + 2 * i);
    order.push_back(3 + 2 * i);
  }
  Value result = multiplyWindows(windowsOf(x, plain, 0, 1), transpose(weights, order), bias, spatial);
  for (int i = 0; i < spatial; i++) {
    const int64_t stride = sweeps[i].stride, before = sweeps[i].before.settled().value();
    const int64_t end = sweeps[i].span() - stride - sweeps[i].after.settled().value();
    result = pad(result, kLeading + i, floorDiv(before, stride) * stride - before, end - roundUp(end, stride));
  }
  return result;
}

Value pool(Reduction reduction, Value x, Sweeps sweeps, bool ceilMode) {
  for (Sweep& sweep : sweeps)
    if (const int64_t span = sweep.span(); ceilMode)
      sweep.after = max(sweep.after, min(sweep.after + (sweep.stride - 1), span - 1));
  const double lowest = isFloat(x.type())      ? -INFINITY
                        : isUnsigned(x.type()) ? 0
                                               : -std::ldexp(1, 8 * bytesOf(x.type()) - 1);
  return reduceTaps(reduction, windows(x, sweeps, reduction == Reduction::Max ? lowest : 0), sizeOf(sweeps));
}

Value averagePool(Value x, const Sweeps& sweeps, bool countPadding, bool ceilMode) {
  const bool padded =
      std::ranges::any_of(sweeps, [](const Sweep& sweep) { return sweep.before != 0 || sweep.after != 0; });
  if (!ceilMode && (countPadding || !padded)) return reduceTaps(Reduction::Mean, windows(x, sweeps), sizeOf(sweeps));
  const Value sum = pool(Reduction::Sum, x, sweeps, ceilMode);
  // What counts is pooled beside the data: ones for the elements, and for the padding if that counts.
  Dims dims = x.dims();
  dims[0] = dims[1] = 1;
  Value ones = filled(*x.builder, x.type(), dims, 1);
  Sweeps counting = sweeps;
  for (int i = 0; i < sizeOf(sweeps); i++) {
    Sweep& sweep = counting[i];
    const Dim overhang = ceilMode ? max(min(sweep.span() - 1 - sweep.after, sweep.stride - 1), 0) : 0;
    ones = pad(ones, kLeading + i, sweep.before, sweep.after, PadMode::Constant, countPadding ? 1 : 0);
    sweep.before = 0;
    sweep.after = overhang;
  }
  return sum / pool(Reduction::Sum, ones, counting);
}

Value overlapAdd(Value frames, int64_t axis, int64_t stride) {
  const int along = frames.axis(axis);
  const int64_t size = frames.extent(-1);
  check(stride > 0 && size > 0 && along < frames.rank() - 1, Code::InvalidModel,
        "frames {} cannot be overlapped along axis {} with a hop of {}", frames.dims(), axis, stride);
  const int64_t hops = ceilDiv(size, stride);
  const auto hop = [&](int64_t i) {
    const Value part = slice(frames, -1, i * stride, (i + 1) * stride);
    return pad(part, -1, 0, stride - part.extent(-1));
  };
  // As in Horner's rule: the sum of the later hops is delayed by one frame, and the next is added.
  Value sum = hop(hops - 1);
  for (int64_t i = hops - 2; i >= 0; i--)
    sum = pad(hop(i), along, 0, hops - 1 - i) + pad(sum, op::Pad{.axis = along, .before = 1, .shortest = 1});
  return pad(flatten(moveAxis(sum, -1, along + 1), along, along + 2), along, 0, size - hops * stride);
}

}  // namespace pulsify
