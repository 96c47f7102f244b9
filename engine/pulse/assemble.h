// Turns a draft into a schedule: lays the frames out, plans each region, and sizes the queues.
#pragma once

#include "engine/pulse/split.h"

namespace pulsify {

/// `pulse` is the number of frames in a typical push, or 0.
std::shared_ptr<Schedule> assemble(Draft draft, std::span<const Tensor> controls, int64_t pulse);

}  // namespace pulsify
