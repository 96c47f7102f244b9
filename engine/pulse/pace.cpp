#include "engine/pulse/pace.h"

#include <algorithm>

#include "engine/base/limits.h"
#include "engine/runtime/schedule.h"

namespace pulsify {
namespace {

/// 1 where `count` is at least `least`, else 0.
Dim reaches(const Dim& count, int64_t least) { return min(max(count - (least - 1), 0), 1); }

Pace shifted(Pace pace, int64_t frames) {
  pace.earliest += static_cast<double>(frames) * pace.period;
  pace.latest += static_cast<double>(frames) * pace.period;
  return pace;
}

}  // namespace

Pace Pace::windowed(const op::Window& window) const {
  Pace pace = *this;
  pace.ready = max(floorDiv(ready - window.span(), window.stride) + 1, 0);
  pace.latest += static_cast<double>(window.span() - 1) * period;
  pace.period *= static_cast<double>(window.stride);
  return pace;
}

Pace Pace::unstacked(int64_t count) const {
  Pace pace = *this;
  pace.ready = ready * count;
  pace.period /= static_cast<double>(count);
  pace.earliest -= period - pace.period;
  return pace;
}

Pace Pace::trimmed(int64_t skip, const std::optional<Dim>& end) const {
  Pace pace = shifted(*this, skip);
  if (end && !neverBelow(*end, ready)) pace.ready = neverBelow(ready, *end) ? *end : min(ready, *end);
  pace.ready = max(pace.ready - skip, 0);
  return pace;
}

Pace Pace::padded(const op::Pad& pad) const {
  Pace pace = shifted(*this, -pad.before.value());
  pace.ready = ready + pad.before;
  if (const int64_t needed = framesToStart(pad)) pace.ready = pace.ready * reaches(ready, needed);
  return pace;
}

Pace Pace::joined(const Pace& other) const {
  const Dim both = neverBelow(other.ready, ready)   ? ready
                   : neverBelow(ready, other.ready) ? other.ready
                                                    : min(ready, other.ready);
  return {both, period, std::min(earliest, other.earliest), std::max(latest, other.latest),
          std::max(shortest, other.shortest)};
}

Pace Pace::followedBy(int64_t length, const Pace& next) const {
  Pace pace = shifted(next, -length);
  pace.ready = ready + next.ready * reaches(ready, length);
  pace.shortest = std::max(shortest, next.shortest);
  return pace;
}

void Pace::require(const Dim& length, int64_t least) {
  if (length.at(shortest) >= least) return;
  int64_t enough = shortest + 1;
  for (; length.at(enough) < least; enough *= 2)
    check(enough < limits::kPeriod, Code::Limit, "the first result needs more than {} input frames", limits::kPeriod);
  for (int64_t tooFew = shortest; enough - tooFew > 1;)
    (length.at((tooFew + enough) / 2) < least ? tooFew : enough) = (tooFew + enough) / 2;
  shortest = enough;
}

}  // namespace pulsify
