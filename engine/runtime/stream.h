// A pulsified model: the plans and weights that its sessions share.
#pragma once

#include <memory>

#include "engine/base/error.h"
#include "engine/base/tensor.h"

namespace pulsify {

struct Schedule;

/// A streamed input or output.
struct StreamPort {
  std::string name;
  Type type = Type::Float32;
  int axis = 0;
  Ints dims;  ///< -1 on the time axis.
  int32_t frameBytes = 0;

  // Of an output: it has `rateOut` frames for each `rateIn` input frames.
  int64_t rateIn = 1, rateOut = 1;
  double latency = 0;         ///< In input frames.
  double receptiveField = 1;  ///< In input frames; infinite where state is carried.
};

struct Control {
  std::string name;
  Tensor first;
};

/// The time that one prepared kernel call takes.
struct Timing {
  Origin origin;
  std::string kernel;
  double microseconds = 0;
  double multiplies = 0;
};

struct Stream {
  std::vector<StreamPort> inputs;
  std::vector<StreamPort> outputs;
  std::vector<Control> controls;
  int64_t stateBytes = 0;  ///< What one session costs.
  std::shared_ptr<Schedule> schedule;
};

/// The mean of each kernel call over `repeats` pushes of `frames` of noise, once the stream is under way.
std::vector<Timing> profile(const std::shared_ptr<Stream>& stream, int frames, int repeats);

}  // namespace pulsify
