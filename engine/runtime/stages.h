// Runs the stages of a schedule.
#pragma once

#include "engine/runtime/state.h"

namespace pulsify {

/// Lets each stage in turn handle all that it has. Once the input has ended, that includes what comes after a stream.
void runStages(SessionState& state);

}  // namespace pulsify
