// Changes a signal's sample rate by any ratio, with no shift in time.
//
// A ratio up / down is a polyphase filter: a window that moves `down` samples, times a banded matrix with a column
// for each of `up` results. Those wait for the whole window, so where it is long (441 samples from 44.1 to 16 kHz) the
// ratio is split in two, through a rate that has much in common with both. The filter beside the lower rate is sharp,
// and the other need only keep images away from it. Rates with no common factor still wait for up to a second.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify::signal {

/// T samples become ceil(T * to / from), and the signal is taken to be zero beyond its ends. The response is within
/// 0.1 dB up to 90% of the lower Nyquist frequency, and at least 90 dB down from that frequency on.
Value resample(Value signal, int64_t axis, int64_t from, int64_t to);

}  // namespace pulsify::signal
