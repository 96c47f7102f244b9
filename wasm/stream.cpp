// Binds streams and sessions. Chunks cross as addresses, so that a push makes no JavaScript object.
#include "wasm/stream.h"

#include <emscripten/bind.h>

#include <cstring>

#include "engine/runtime/session.h"
#include "wasm/guard.h"
#include "wasm/values.h"

namespace pulsify::wasm {
namespace {

/// Where chunks wait on their way in or out. One call at a time uses it, so all sessions share it.
class Staging {
 public:
  std::byte* reserve(int slot, int64_t size) {
    if (slot >= sizeOf(slots_)) {
      addresses_.resize(slot + 1);
      slots_.resize(slot + 1);
    }
    // A whole file's worth is not kept for the small chunks that follow it.
    const auto held = static_cast<int64_t>(slots_[slot].size());
    if (held == 0 || size > held || (held > kKeptBytes && size <= kKeptBytes)) {
      slots_[slot] = {};
      slots_[slot] = Bytes(std::max(size, kLeastBytes));
      addresses_[slot] = slots_[slot].data();
    }
    return slots_[slot].data();
  }

  std::span<const std::byte* const> first(size_t count) const { return {addresses_.data(), count}; }

 private:
  static constexpr int64_t kLeastBytes = 1 << 12, kKeptBytes = 1 << 20;
  std::vector<Bytes> slots_;
  std::vector<const std::byte*> addresses_;
};

Staging staging;

int stage(int slot, double size) {
  return guarded([&] { return addressOf(staging.reserve(slot, static_cast<int64_t>(size))); });
}

val describePort(const StreamPort& port) {
  const val rate =
      objectOf({{"in", val(static_cast<double>(port.rateIn))}, {"out", val(static_cast<double>(port.rateOut))}});
  return objectOf({{"name", val(port.name)},
                   {"type", val(static_cast<int>(port.type))},
                   {"axis", val(port.axis)},
                   {"dims", numbersOf(port.dims)},
                   {"rate", rate},
                   {"latency", val(port.latency)},
                   {"receptiveField", val(port.receptiveField)}});
}

val describeControl(const Control& control) {
  return objectOf({{"name", val(control.name)},
                   {"type", val(static_cast<int>(control.first.type()))},
                   {"dims", numbersOf(control.first.shape())}});
}

val describeStream(const StreamHandle& handle) {
  const Stream& stream = *handle.stream;
  return objectOf({{"inputs", arrayOf(stream.inputs, describePort)},
                   {"outputs", arrayOf(stream.outputs, describePort)},
                   {"controls", arrayOf(stream.controls, describeControl)},
                   {"stateBytes", val(static_cast<double>(stream.stateBytes))}});
}

val describeTiming(const Timing& timing) {
  return objectOf({{"node", val(timing.origin.node)},
                   {"op", val(timing.origin.op)},
                   {"kernel", val(timing.kernel)},
                   {"microseconds", val(timing.microseconds)},
                   {"multiplies", val(timing.multiplies)}});
}

val profileStream(const StreamHandle& handle, int frames, int repeats) {
  return guarded([&] { return arrayOf(profile(handle.stream, frames, repeats), describeTiming); });
}

std::unique_ptr<Session> createSession(const StreamHandle& handle) {
  return guarded([&] { return std::make_unique<Session>(handle.stream); });
}

std::unique_ptr<Session> fork(const Session& session) {
  return guarded([&] { return std::make_unique<Session>(session); });
}

/// Takes input i from staging slot i.
int write(Session& session, int frames, bool framewise) {
  return guarded([&] {
    session.write(staging.first(session.stream().inputs.size()), frames, framewise ? Packing::Frames : Packing::Model);
    return 0;
  });
}

int flush(Session& session) {
  return guarded([&] {
    session.flush();
    return 0;
  });
}

int reset(Session& session) {
  return guarded([&] {
    session.reset();
    return 0;
  });
}

int readTensor(Session& session, int output, int frames) {
  return guarded([&] { return addressOf(session.read(output, frames, Packing::Model)); });
}

/// The frames go to staging, whose steady address lets JavaScript keep a view of them from call to call.
int readFrames(Session& session, int output, int frames) {
  return guarded([&] {
    const int64_t size = int64_t{frames} * session.stream().outputs[output].frameBytes;
    std::byte* target = staging.reserve(0, size);
    std::memcpy(target, session.read(output, frames, Packing::Frames), static_cast<size_t>(size));
    return addressOf(target);
  });
}

/// Takes the value from staging slot 0.
int setControl(Session& session, int control) {
  return guarded([&] {
    session.set(control, staging.first(1)[0]);
    return 0;
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(stream) {
  emscripten::function("stage", &stage);
  emscripten::function("floatToHalf", &floatToHalf);
  emscripten::class_<StreamHandle>("Stream")
      .function("describe", &describeStream)
      .function("profile", &profileStream)
      .function("createSession", &createSession);
  emscripten::class_<Session>("Session")
      .function("fork", &fork)
      .function("write", &write)
      .function("flush", &flush)
      .function("reset", &reset)
      .function("ready", &Session::ready)
      .function("readTensor", &readTensor)
      .function("readFrames", &readFrames)
      .function("setControl", &setControl);
}

}  // namespace pulsify::wasm
