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

/// Calls step(result, operand) at each step.
PULSIFY_INLINE void forEachStep(const Accumulating& job, std::byte* to, const std::byte* from, int32_t steps,
                                auto step) {
  const int32_t toStride = job.steps.strides[0], fromStride = job.steps.strides[1];
  for (; steps > 0; steps--, to += toStride, from += fromStride) step(to, from);
}

/// Contiguous lanes of Float32, in a multiple of four.
void accumulateVectors(const Accumulating& job, std::byte* to, const std::byte* from, std::byte* sums, int32_t steps,
                       int32_t lanes) {
  const Doubles decay = splat(job.decay), least = splat(flushedBelow(job));
  const auto add = [&](std::byte* state, Doubles x) {
    Doubles sum = madd(decay, load<Doubles>(state), x);
    sum = __builtin_elementwise_abs(sum) < least ? Doubles{} : sum;
    store(state, sum);
    return sum;
  };
  forEachStep(job, to, from, steps, [&](std::byte* result, const std::byte* operand) {
    for (int32_t i = 0; i < lanes * kFloatBytes; i += kVectorBytes) {
      const Floats x = load(operand + i);
      store(result + i, joinHalves(add(sums + 2 * i, lowHalf(x)), add(sums + 2 * i + kVectorBytes, highHalf(x))));
    }
  });
}

void accumulateReals(const Accumulating& job, std::byte* to, const std::byte* from, std::byte* state, int32_t steps) {
  const double decay = job.decay, least = flushedBelow(job);
  const bool single = job.type == Type::Float32;
  auto sum = load<double>(state);
  forEachStep(job, to, from, steps, [&](std::byte* result, const std::byte* operand) {
    const double x = single ? load<float>(operand) : loadReal(job.type, operand);
    // Each step waits for the last, so a plain sum is spared all but the addition.
    if (decay == 1) sum += x;
    else if (sum = decay * sum + x; std::abs(sum) < least) sum = 0;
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
      const int32_t lanes = vectors && left >= kLanes ? left & -kLanes : 1;
      std::byte *to = pointers[0] + at[0], *from = pointers[1] + at[1], *sums = pointers[2] + at[2];
      if (lanes > 1) accumulateVectors(job, to, from, sums, steps, lanes);
      else if (isFloat(job.type)) accumulateReals(job, to, from, sums, steps);
      else accumulateIntegers(job, to, from, sums, steps);
      at += stridesOf(inner) * lanes;
      left -= lanes;
    }
  });
}

}  // namespace pulsify::kernels
