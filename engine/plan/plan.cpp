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

[[gnu::always_inline]] inline void runStep(const Step& step) {
  if (step.direct) step.direct(step.nest, step.call.operands, step.call.frames);
  else step.run(step.call);
}

[[gnu::noinline]] void runTimed(Step& step) {
  const double before = seconds(), start = seconds();
  runStep(step);
  // Reading the clock takes as long as a small kernel does, so that time is measured too, and taken off.
  step.seconds += (seconds() - start) - (start - before);
  step.frames += step.call.frames;
}

}  // namespace

void Plan::resolve(const std::vector<Use>& uses) {
  for (const auto& [step, operand, at] : uses) steps_[step].call.operands[operand] = buffers_[at.buffer] + at.offset;
}

void Plan::run(std::byte* arena, int32_t frames) {
  if (arena != arena_) {
    for (const auto [buffer, offset] : scratch_) buffers_[buffer] = arena + offset;
    for (Step& step : steps_) step.call.buffers = buffers_.data();
    resolve(ownUses_);
    arena_ = arena;
  }
  resolve(boundUses_);
  auto step = steps_.begin();
  try {
    for (const auto end = steps_.end(); step != end; ++step) {
      step->call.frames = frames;
      if (timed_) runTimed(*step);
      else runStep(*step);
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
