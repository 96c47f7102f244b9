// Exporters write an assignment to a slice as a scatter. Its indices are then evenly spaced, and it becomes slices and
// a Concat, which stream, and copy nothing that is not read.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

/// Evenly spaced coordinates on each axis.
struct Lattice {
  Ints starts, steps;
  Dims counts;
};

/// The lattice in `dims` that `indices` list, if any. Their last axis holds the coordinates on the first axes.
std::optional<Lattice> latticeOf(Value indices, const Dims& dims);
/// Likewise for indices on one axis, which have the dims of the updates.
std::optional<Lattice> latticeAlong(int axis, Value indices, const Dims& dims);

/// `x` with the lattice's elements replaced.
Value updateLattice(Value x, const Lattice& lattice, Value updates);

}  // namespace pulsify
