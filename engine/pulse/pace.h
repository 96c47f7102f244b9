// When the frames of a stream come, and what input they depend on.
#pragma once

#include "engine/graph/op.h"

namespace pulsify {

/// In input frames. Frame i depends on those from i * period + earliest to i * period + latest.
struct Pace {
  Dim ready = Dim::time();  ///< The frames that T input frames determine, while more may follow.
  double period = 1;
  double earliest = 0, latest = 0;
  int64_t shortest = 0;  ///< An input with fewer frames has no result here.

  Pace windowed(const op::Window& window) const;
  /// Each frame taken apart into `count`.
  Pace unstacked(int64_t count) const;
  Pace trimmed(int64_t skip, const std::optional<Dim>& end) const;
  Pace padded(const op::Pad& pad) const;
  /// As the result of a node that needs a frame of each.
  Pace joined(const Pace& other) const;
  /// The stream `next`, after this one, which has `length` frames in the end.
  Pace followedBy(int64_t length, const Pace& next) const;
  /// Notes that there is a result only where `length` is at least `least`.
  void require(const Dim& length, int64_t least);
};

}  // namespace pulsify
