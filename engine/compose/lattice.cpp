#include "engine/compose/lattice.h"

#include <cmath>

#include "engine/compose/affine.h"
#include "engine/compose/shape.h"

namespace pulsify {
namespace {

Lattice allOf(const Dims& dims) { return {Ints(dims.size()), Ints(dims.size(), 1), dims}; }

/// Narrows one whole axis to a coordinate, if that is constant or steps along the first of `varying`, which it uses up.
bool narrow(Lattice& lattice, int axis, Value coordinate, Axes& varying) {
  const std::optional<Affine> affine = affineOf(coordinate.builder->graph(), coordinate.wire);
  if (!affine || std::abs(affine->offset) > INT32_MAX) return false;
  int64_t &start = lattice.starts[axis] = affine->offset, &step = lattice.steps[axis];
  Dim& count = lattice.counts[axis];
  const Dim length = std::exchange(count, 1);
  for (int along = 0; along < coordinate.rank(); along++) {
    const double slope = affine->slopes[along];
    if (slope == 0) continue;
    if (slope < 0 || slope > INT32_MAX || count != 1 || varying.empty() || varying[0] != along) return false;
    varying.erase(varying.begin());
    step = slope;
    count = coordinate.dim(along);
  }
  if (start < 0 && length.isConstant()) start += length.value();
  return start >= 0 && (length - start - (count - 1) * step).most() >= 1;
}

}  // namespace

std::optional<Lattice> latticeOf(Value indices, const Dims& dims) {
  Lattice lattice = allOf(dims);
  Axes varying = axesBetween(0, indices.rank() - 1);
  std::erase_if(varying, [&](int axis) { return indices.dim(axis) == 1; });
  for (int axis = 0; axis < indices.extent(-1); axis++)
    if (!narrow(lattice, axis, select(indices, -1, axis), varying)) return {};
  if (!varying.empty()) return {};
  return lattice;
}

std::optional<Lattice> latticeAlong(int axis, Value indices, const Dims& dims) {
  Lattice lattice = allOf(dims);
  Axes varying(indices.dim(axis) != 1, axis);
  if (!narrow(lattice, axis, indices, varying) || !varying.empty()) return {};
  return lattice;
}

// A step is a box in an axis that is split in two.
Value updateLattice(Value x, const Lattice& lattice, Value updates) {
  Ints starts;
  const Dims dims = x.dims();
  updates = reshape(updates, lattice.counts);
  for (int axis = x.rank() - 1; axis >= 0; axis--) {
    const int64_t start = lattice.starts[axis], step = lattice.steps[axis];
    if (step > 1) {
      x = unflatten(pad(x, axis, 0, ceilDiv(dims[axis], step) * step - dims[axis]), axis, {-1, step});
      updates = unsqueeze(updates, {axis + 1});
      starts.insert(starts.begin(), start % step);
    }
    starts.insert(starts.begin(), start / step);
  }
  x = updateBox(x, starts, updates);
  for (int axis = 0; axis < sizeOf(dims); axis++) {
    if (lattice.steps[axis] > 1) x = slice(flatten(x, axis, axis + 2), axis, 0, dims[axis]);
  }
  return x;
}

}  // namespace pulsify
