// The time that each kernel call of a stream takes.
#include <algorithm>
#include <cmath>

#include "engine/runtime/schedule.h"
#include "engine/runtime/session.h"

namespace pulsify {
namespace {

/// Floats are spread over (0, 1), where logarithms and roots have a value. Integers may be indices, and are zero.
Tensor noiseFor(const StreamPort& port, int frames) {
  const Tensor noise(port.type, {frames, port.frameBytes / bytesOf(port.type)});
  for (int i = 0; isFloat(port.type) && i < noise.size(); i++) noise.setReal(i, (i * 2654435761U >> 8 | 1) / 0x1p24);
  return noise;
}

void collect(const Plan& plan, int repeats, std::vector<Timing>& timings) {
  for (const Step& step : plan.steps()) {
    if (step.body) collect(*step.body, repeats, timings);
    else
      timings.push_back({step.origin ? *step.origin : Origin{}, step.kernel,
                         std::max(step.seconds, 0.0) * 1e6 / repeats, step.multiplies * step.frames / repeats});
  }
}

}  // namespace

std::vector<Timing> profile(const std::shared_ptr<Stream>& stream, int frames, int repeats) {
  check(frames > 0 && repeats > 0, Code::InvalidInput, "a profile needs at least one frame and one repeat");
  std::vector<Tensor> noise;
  std::vector<const std::byte*> inputs;
  for (const StreamPort& port : stream->inputs)
    inputs.push_back(noise.emplace_back(noiseFor(port, frames)).bytes().data());
  Session session(stream);
  const auto push = [&](double times) {
    for (int i = 0; i < times; i++) {
      session.write(inputs, frames, Packing::Frames);
      for (int output = 0; output < sizeOf(stream->outputs); output++)
        session.read(output, session.ready(output), Packing::Frames);
    }
  };
  const auto forEachPlan = [&](const std::function<void(Plan&)>& visit) {
    for (Stage& stage : stream->schedule->stages)
      if (auto* region = std::get_if<RegionStage>(&stage)) visit(region->plan);
  };

  push(std::ranges::max(stream->outputs, {}, &StreamPort::latency).latency / frames + std::ceil(repeats / 4.0));
  forEachPlan([](Plan& plan) { plan.setTimed(true); });
  push(repeats);
  std::vector<Timing> timings;
  forEachPlan([&](Plan& plan) {
    collect(plan, repeats, timings);
    plan.setTimed(false);
  });
  return timings;
}

}  // namespace pulsify
