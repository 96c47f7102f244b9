#include "engine/runtime/stages.h"

#include <algorithm>
#include <numeric>

namespace pulsify {
namespace {

void forward(SessionState& state, const Tap& tap, int output) {
  const int64_t count = state.available(tap);
  if (count == 0) return;
  state.append(output, state.peek(tap), count);
  state.advance(tap, count);
}

void run(RegionStage& region, SessionState& state) {
  int64_t ready = INT64_MAX;
  for (const auto& input : region.inputs) ready = std::min(ready, state.available(input.tap));
  Plan& plan = region.plan;
  while (ready > 0) {
    const auto count = static_cast<int32_t>(std::min<int64_t>(ready, region.capacity));
    plan.bind(Plan::kState, state.carried.data() + region.stateOffset);
    for (const auto& control : region.controls) plan.bind(control.buffer, state.carried.data() + control.offset);
    for (const auto& input : region.inputs) plan.bind(input.buffer, state.peek(input.tap));
    for (const auto& output : region.outputs)
      plan.bind(output.buffer, state.reserve(output.queue, int64_t{count} * output.frames));
    plan.run(state.schedule.arena.data(), count);
    for (const auto& output : region.outputs) state.commit(output.queue, int64_t{count} * output.frames);
    for (const auto& input : region.inputs) state.advance(input.tap, count);
    ready -= count;
  }
}

void run(const PadStage& pad, SessionState& state) {
  const Tap& input = pad.input;
  const PadMode mode = pad.padding.mode;
  // The frame at this distance outside the stream, which ends at `edge`; `inward` is 1 at its start and -1 at its end.
  const auto border = [&](int64_t edge, int64_t inward, int64_t distance) {
    if (mode == PadMode::Constant) return pad.frame.bytes().data();
    return state.frame(input.queue, mode == PadMode::Edge ? edge : edge + inward * distance);
  };
  if (state.written(pad.output) == 0) {
    const int64_t before = pad.padding.before.value();
    if (state.available(input) < framesToStart(pad.padding)) return;
    for (int64_t distance = before; distance > 0; distance--)
      state.append(pad.output, border(input.skip, 1, distance), 1);
  }
  forward(state, input, pad.output);
  if (!state.ended) return;
  const int64_t end = state.cursors[input.cursor], after = pad.padding.after.at(state.time);
  if (end - input.skip < (mode == PadMode::Reflect ? after + 1 : pad.padding.shortest)) return;
  for (int64_t distance = 1; distance <= after; distance++) state.append(pad.output, border(end - 1, -1, distance), 1);
}

void run(const TailStage& tail, SessionState& state) {
  if (!state.ended || state.written(tail.queue) < tail.padding.shortest) return;
  for (int64_t left = tail.padding.after.at(state.time); left > 0; left--)
    state.append(tail.queue, tail.frame.bytes().data(), 1);
}

void run(const SpliceStage& splice, SessionState& state) {
  for (int64_t& index = state.cursors[splice.cursor]; index < sizeOf(splice.parts); index++) {
    const SpliceStage::Part& part = splice.parts[index];
    if (!part.tap) {
      state.append(splice.output, part.frames.bytes().data(), part.length);
      continue;
    }
    forward(state, *part.tap, splice.output);
    if (!state.ended && state.cursors[part.tap->cursor] - part.tap->skip < part.length) return;
  }
}

void run(const CountStage& counter, SessionState& state) {
  const int64_t first = state.written(counter.output), count = counter.length.at(state.time) - first;
  if (count <= 0) return;
  auto* indices = reinterpret_cast<int64_t*>(state.reserve(counter.output, count));
  std::iota(indices, indices + count, first);
  state.commit(counter.output, count);
}

}  // namespace

void runStages(SessionState& state) {
  for (Stage& stage : state.schedule.stages) std::visit([&](auto& kind) { run(kind, state); }, stage);
}

}  // namespace pulsify
