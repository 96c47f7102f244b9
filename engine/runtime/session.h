// One stream of input on its way through a pulsified model. A session owns only queues and carried state.
#pragma once

#include "engine/runtime/stream.h"

namespace pulsify {

struct SessionState;

/// How a chunk of several frames lies in memory.
enum class Packing : uint8_t {
  Model,   ///< As a tensor with the port's dims.
  Frames,  ///< One whole frame after another.
};

class Session {
 public:
  explicit Session(std::shared_ptr<Stream> stream);
  /// Clones.
  Session(const Session& other);
  Session& operator=(const Session&) = delete;
  ~Session();

  const Stream& stream() const { return *stream_; }

  /// Takes `frames` frames of each input, and computes all that they determine. After `flush` it throws.
  /// If the model rejects a value, such as an index out of range, the session stays as it was.
  void write(std::span<const std::byte* const> inputs, int frames, Packing packing);
  /// Ends the input, and computes the rest. A second call does nothing.
  void flush();

  /// The frames of an output that are computed and not yet read.
  int ready(int output) const;
  /// Removes `frames <= ready(output)` frames. The memory is valid until the next call on any session of the stream.
  const std::byte* read(int output, int frames, Packing packing);

  /// `value` has the type and the size of the control's first value.
  void set(int control, const std::byte* value);
  /// Starts a new stream. Controls keep their values.
  void reset();

 private:
  std::shared_ptr<Stream> stream_;
  std::unique_ptr<SessionState> state_;
};

}  // namespace pulsify
