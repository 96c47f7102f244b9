#include "engine/plan/plan.h"

#include <ctime>

namespace pulsify {
namespace {

/// std::chrono's clock can throw, which would link the text of every system error.
double seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

void runTimed(Step& step, const Call& call) {
  const double before = seconds(), start = seconds();
  step.run(call);
  // Reading the clock takes as long as a small kernel does, so that time is measured too, and taken off.
  step.seconds += (seconds() - start) - (start - before);
  step.frames += call.frames;
}

}  // namespace

void Plan::run(std::byte* arena, int32_t frames) {
  if (arena != arena_) {
    for (const auto [buffer, offset] : scratch_) buffers_[buffer] = arena + offset;
    arena_ = arena;
  }
  Call call{{}, frames, buffers_.data()};
  auto step = steps_.begin();
  try {
    for (; step != steps_.end(); ++step) {
#pragma clang loop unroll(full)
      for (int i = 0; i < kernels::kOperands; i++) call.operands[i] = call.address(step->operands[i]);
      if (timed_) runTimed(*step, call);
      else step->run(call);
    }
  } catch (Error& error) {
    if (step->origin) error.attribute(*step->origin);
    throw;
  }
}

double Plan::multiplies() const {
  double total = 0;
  for (const Step& step : steps_) total += step.multiplies;
  return total;
}

void Plan::setTimed(bool timed) {
  timed_ = timed;
  for (Step& step : steps_) {
    step.seconds = step.frames = 0;
    if (step.body) step.body->setTimed(timed);
  }
}

}  // namespace pulsify
