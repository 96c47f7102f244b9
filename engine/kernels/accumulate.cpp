// Running sums. One that decays becomes zero before its result would be subnormal.
#include "engine/kernels/maths.h"
#include "engine/kernels/reduce.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels {
namespace {

double flushedBelow(const Accumulating& job) {
  if (job.decay == 1) return 0;
  return job.type == Type::Float64 ? std::numeric_limits<double>::min() : kLeastNormal;
}

/// Calls step(result, operand) at each step of one lane.
PULSIFY_INLINE void forEachStep(const Accumulating& job, std::byte* to, const std::byte* from, int32_t steps,
                                auto step) {
  const int32_t toStride = job.steps.strides[0], fromStride = job.steps.strides[1];
#pragma clang loop unroll(disable)
  for (; steps > 0; steps--, to += toStride, from += fromStride) step(to, from);
}

/// Four contiguous lanes of Float32.
void accumulateVector(const Accumulating& job, std::byte* to, const std::byte* from, std::byte* sums, int32_t steps) {
  const Doubles decay = splat(job.decay), least = splat(flushedBelow(job));
  const auto add = [&](Doubles& sum, Doubles x) {
    sum = madd(decay, sum, x);
    sum = __builtin_elementwise_abs(sum) < least ? Doubles{} : sum;
  };
  auto low = load<Doubles>(sums), high = load<Doubles>(sums + kVectorBytes);
  forEachStep(job, to, from, steps, [&](std::byte* result, const std::byte* operand) {
    add(low, lowHalf(load(operand)));
    add(high, highHalf(load(operand)));
    store(result, joinHalves(low, high));
  });
  store(sums, low);
  store(sums + kVectorBytes, high);
}

void accumulateReals(const Accumulating& job, std::byte* to, const std::byte* from, std::byte* state, int32_t steps) {
  const double decay = job.decay, least = flushedBelow(job);
  const bool single = job.type == Type::Float32;
  auto sum = load<double>(state);
  forEachStep(job, to, from, steps, [&](std::byte* result, const std::byte* operand) {
    sum = decay * sum + (single ? load<float>(operand) : loadReal(job.type, operand));
    if (std::abs(sum) < least) sum = 0;
    if (single) store(result, static_cast<float>(sum));
    else storeReal(job.type, result, sum);
  });
  store(state, sum);
}

void accumulateIntegers(const Accumulating& job, std::byte* to, const std::byte* from, std::byte* state,
                        int32_t steps) {
  const uint64_t decay = loadInteger(Type::Float64, &job.decay);
  auto sum = load<uint64_t>(state);
  forEachStep(job, to, from, steps, [&](std::byte* result, const std::byte* operand) {
    sum = decay * sum + loadInteger(job.type, operand);
    storeInteger(job.type, result, static_cast<int64_t>(sum));
  });
  store(state, sum);
}

}  // namespace

void accumulate(const Accumulating& job, const Pointers& pointers, int32_t frames) {
  const Loop& inner = job.lanes.back();
  const bool vectors = job.type == Type::Float32 && inner.strides[0] == kFloatBytes &&
                       inner.strides[1] == kFloatBytes && inner.strides[2] == sizeof(double);
  const int32_t steps = job.steps.length(frames);
  forEachRun(job.lanes, frames, [&](Offsets at) {
    for (int32_t left = inner.length(frames); left > 0;) {
      const int32_t lanes = vectors && left >= kLanes ? kLanes : 1;
      std::byte *to = pointers[0] + at[0], *from = pointers[1] + at[1], *sums = pointers[2] + at[2];
      if (lanes == kLanes) accumulateVector(job, to, from, sums, steps);
      else if (isFloat(job.type)) accumulateReals(job, to, from, sums, steps);
      else accumulateIntegers(job, to, from, sums, steps);
      at += stridesOf(inner) * lanes;
      left -= lanes;
    }
  });
}

}  // namespace pulsify::kernels
