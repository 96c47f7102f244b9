// Which axis of each input is time, where the caller does not say.
#pragma once

#include "engine/import/options.h"

namespace pulsify {

/// For each input its time axis, or -1 for a constant or a control.
using Reading = Axes;

/// The readings that the options and the declared dims allow. There is at least one.
std::vector<Reading> readingsOf(const Frontend& file, const StreamOptions& options);

/// The length that the file declares for the reading's time axes, if it declares one.
std::optional<int64_t> fixedLengthOf(const Frontend& file, const Reading& reading);

}  // namespace pulsify
