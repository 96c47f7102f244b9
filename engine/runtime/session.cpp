#include "engine/runtime/session.h"

#include <algorithm>
#include <cstring>

#include "engine/kernels/copy.h"
#include "engine/runtime/stages.h"

namespace pulsify {
namespace {

/// A frame of a port is `rows` runs of `run` elements. In a tensor, the same run of every frame comes first.
struct Runs {
  int32_t rows, run, element;

  explicit Runs(const StreamPort& port) : rows(1), element(bytesOf(port.type)) {
    for (int axis = 0; axis < port.axis; axis++) rows *= static_cast<int32_t>(port.dims[axis]);
    run = rows ? port.frameBytes / element / rows : 0;
  }

  bool matter(Packing packing, int frames) const {
    return packing == Packing::Model && rows > 1 && run > 0 && frames > 1;
  }

  /// Copies `count` frames between a queue and a tensor of `length` frames.
  void repack(kernels::Nest& nest, std::byte* to, const std::byte* from, int count, int length, bool toQueue) const {
    const int32_t bytes = run * element;
    const auto loop = [&](int32_t turns, int32_t inQueue, int32_t inTensor) {
      return kernels::Loop{turns, 0, {toQueue ? inQueue : inTensor, toQueue ? inTensor : inQueue}};
    };
    nest.assign({loop(count, rows * bytes, bytes), loop(rows, bytes, length * bytes)});
    if (!toQueue) std::swap(nest[0], nest[1]);
    if (run > 1) nest.push_back(loop(run, element, element));
    kernels::prepareCopy(element, nest)(nest, {to, const_cast<std::byte*>(from)}, 1);
  }
};

void feed(const Stream& stream, SessionState& state, std::span<const std::byte* const> inputs, int frames,
          Packing packing) {
  Schedule& schedule = state.schedule;
  for (int done = 0; done < frames;) {
    const int count = std::min(frames - done, schedule.block);
    for (int i = 0; i < sizeOf(inputs); i++) {
      const StreamPort& port = stream.inputs[i];
      if (const Runs runs(port); runs.matter(packing, frames)) {
        const std::byte* from = inputs[i] + static_cast<ptrdiff_t>(done) * runs.run * runs.element;
        runs.repack(schedule.repacking, state.reserve(i, count), from, count, frames, true);
        state.commit(i, count);
      } else {
        state.append(i, inputs[i] + static_cast<ptrdiff_t>(done) * port.frameBytes, count);
      }
    }
    state.time += count;
    done += count;
    runStages(state);
  }
}

/// Does `work`, and undoes it if the model rejects a value on the way.
void attempt(SessionState& state, const auto& work) {
  Schedule& schedule = state.schedule;
  state.activate();
  if (!schedule.mayFail) return work();
  schedule.undo->copyFrom(state);
  try {
    work();
  } catch (...) {
    state.copyFrom(*schedule.undo);
    throw;
  }
}

}  // namespace

Session::Session(std::shared_ptr<Stream> stream)
    : stream_(std::move(stream)), state_(std::make_unique<SessionState>(*stream_->schedule)) {}

Session::Session(const Session& other) : Session(other.stream_) { state_->copyFrom(*other.state_); }
Session::~Session() = default;

void Session::write(std::span<const std::byte* const> inputs, int frames, Packing packing) {
  SessionState& state = *state_;
  if (state.ended) fail(Code::InvalidInput, "the stream has been flushed. Call reset() to start another");
  attempt(state, [&] {
    // The results of a long push take the most memory, so running out of it comes before anything has changed.
    for (int i = 0; frames > state.schedule.block && i < sizeOf(stream_->outputs); i++)
      state.reserve(state.schedule.outputs[i].tap.queue,
                    (frames / stream_->outputs[i].rateIn + 1) * stream_->outputs[i].rateOut);
    feed(*stream_, state, inputs, frames, packing);
    if (state.time == 0) runStages(state);
  });
}

void Session::flush() {
  if (state_->ended) return;
  attempt(*state_, [&] {
    state_->ended = true;
    runStages(*state_);
  });
}

int Session::ready(int output) const {
  const Schedule::Output& port = state_->schedule.outputs[output];
  return state_->time < port.shortest ? 0 : static_cast<int>(state_->available(port.tap));
}

const std::byte* Session::read(int output, int frames, Packing packing) {
  Schedule& schedule = state_->schedule;
  if (frames == 0) return schedule.arena.data();
  const Tap& tap = schedule.outputs[output].tap;
  const StreamPort& port = stream_->outputs[output];
  const std::byte* result = state_->peek(tap);
  if (const Runs runs(port); runs.matter(packing, frames)) {
    if (const int64_t bytes = int64_t{frames} * port.frameBytes; sizeOf(schedule.staging) < bytes)
      schedule.staging = Bytes(bytes);
    runs.repack(schedule.repacking, schedule.staging.data(), result, frames, frames, false);
    result = schedule.staging.data();
  }
  state_->advance(tap, frames);
  return result;
}

void Session::set(int control, const std::byte* value) {
  std::memcpy(state_->carried.data() + state_->schedule.controlOffsets[control], value,
              stream_->controls[control].first.bytes().size());
}

void Session::reset() { state_->restart(); }

}  // namespace pulsify
