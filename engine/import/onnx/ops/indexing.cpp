// Gathers and scatters.
#include <algorithm>
#include <cmath>

#include "engine/compose/lattice.h"
#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {
namespace {

template <class T>
T combined(Combine combine, T old, T update) {
  switch (combine) {
    case Combine::Add: return old + update;
    case Combine::Multiply: return old * update;
    case Combine::Max: return update > old || std::isnan(update) ? update : old;
    case Combine::Min: return update < old || std::isnan(update) ? update : old;
    default: return update;
  }
}

void store(Combine combine, const Tensor& into, int to, const Tensor& updates, int from) {
  if (isFloat(into.type())) return into.setReal(to, combined(combine, into.real(to), updates.real(from)));
  // Unsigned arithmetic wraps; flipping the top bit makes it order signed numbers.
  const uint64_t flip = combine >= Combine::Max && !isUnsigned(into.type()) ? uint64_t{1} << 63 : 0;
  into.setInteger(to, combined<uint64_t>(combine, into.integer(to) ^ flip, updates.integer(from) ^ flip) ^ flip);
}

/// Along the last axis.
void scatterRows(Combine combine, const Tensor& into, const Tensor& indices, const Tensor& updates) {
  const int size = into.shape().back(), count = indices.shape().back(), total = indices.size();
  const int64_t* places = indices.as<int64_t>().data();
  const bool isPlain = into.type() == Type::Float32;
  float *results = isPlain ? into.as<float>().data() : nullptr,
        *floats = isPlain ? updates.as<float>().data() : nullptr;
  for (int from = 0, row = 0; from < total; row += size) {
    for (const int end = from + count; from < end; from++) {
      const int64_t index = places[from];
      if (index < -size || index >= size) fail(Code::InvalidInput, "an index, {}, is outside 0 to {}", index, size - 1);
      const int to = row + (index < 0 ? index + size : index);
      if (isPlain) results[to] = combined(combine, results[to], floats[from]);
      else store(combine, into, to, updates, from);
    }
  }
}

/// The element that was there counts as one of the terms. Integers round down.
Value scatterMean(Value x, int64_t axis, Value indices, Value updates) {
  const Type wide = isFloat(x.type()) ? Type::Float64 : Type::Int64;
  const auto onesLike = [&](Value like) { return filled(*x.builder, wide, like.dims(), 1); };
  const Value sum = scatterAlong(cast(x, wide), axis, indices, cast(updates, wide), Combine::Add);
  const Value count = scatterAlong(onesLike(x), axis, indices, onesLike(updates), Combine::Add);
  return cast((isFloat(wide) ? sum : sum - map(Function::Mod, {sum, count})) / count, x.type());
}

}  // namespace

Value scatterAlong(Value x, int64_t along, Value indices, Value updates, Combine combine) {
  if (combine == Combine::Mean) return scatterMean(x, along, indices, updates);
  const int axis = x.axis(along);
  check(updates.rank() == x.rank() && updates.type() == x.type(), Code::InvalidInput, "the updates {} do not fit {}",
        updates.fact(), x.fact());
  indices = broadcast(cast(indices, Type::Int64), updates.dims());
  for (int other = 0; other < x.rank(); other++) {
    check(indices.dim(other) == updates.dim(other) && (other == axis || agree(updates.dim(other), x.dim(other))),
          Code::InvalidInput, "indices of dims {} and updates of dims {} do not fit data of dims {}", indices.dims(),
          updates.dims(), x.dims());
  }
  if (combine == Combine::Replace && x.dim(axis).isConstant() && updates.dim(axis).isConstant()) {
    if (const auto lattice = latticeAlong(axis, indices, x.dims())) return updateLattice(x, *lattice, updates);
  }
  const auto scatter = [combine](std::span<const Tensor> in, std::span<const Tensor> out) {
    std::ranges::copy(in[0].bytes(), out[0].bytes().begin());
    scatterRows(combine, out[0], in[1], in[2]);
  };
  const Values rows{moveAxis(x, axis, -1), moveAxis(indices, axis, -1), moveAxis(updates, axis, -1)};
  return moveAxis(call({{rows[0].fact()}, x.rank() - 1, scatter}, rows)[0], -1, axis);
}

namespace {

Combine combineOf(const Operation& node) {
  return static_cast<Combine>(node.choice("reduction", "none add mul max min mean"));
}

/// The corner of `x` that `indices` reach: they may be shorter than it on every axis but their own.
Value cornerOf(Value x, int axis, Value indices) {
  check(indices.rank() == x.rank(), Code::InvalidInput, "indices of dims {} do not fit data of dims {}", indices.dims(),
        x.dims());
  for (int other = 0; other < x.rank(); other++) {
    if (other != axis && x.dim(other) != indices.dim(other)) x = slice(x, other, 0, indices.dim(other));
  }
  return x;
}

Value gatherElements(Operation& node) {
  const int axis = node[0].axis(node.integer("axis", 0));
  return gatherAlong(cornerOf(node[0], axis, node[1]), axis, cast(node[1], Type::Int64));
}

Value scatterElements(Operation& node) {
  const int axis = node[0].axis(node.integer("axis", 0));
  const Value x = node[0], corner = cornerOf(x, axis, node[1]);
  const Value updated = scatterAlong(corner, axis, node[1], node[2], combineOf(node));
  return corner == x ? updated : updateBox(x, Ints(x.rank(), 0), updated);
}

Value scatterNd(Operation& node) {
  const Value x = node[0], indices = node[1];
  const int64_t depth = indices.extent(-1);
  check(depth <= x.rank() && node[2].rank() == indices.rank() - 1 + x.rank() - depth, Code::InvalidInput,
        "indices of dims {} and updates of dims {} do not fit data of dims {}", indices.dims(), node[2].dims(),
        x.dims());
  if (combineOf(node) == Combine::Replace) {
    if (const auto lattice = latticeOf(indices, x.dims())) return updateLattice(x, *lattice, node[2]);
  }
  const Value offsets = offsetsOf(indices, shapeOf(Dims(x.dims().begin(), x.dims().begin() + depth)));
  const Value rows = flatten(x, 0, depth), updates = flatten(node[2], 0, offsets.rank());
  return reshape(scatterAlong(rows, 0, along(offsets, 0, rows.rank()), updates, combineOf(node)), x.dims());
}

Value tensorScatter(Operation& node) {
  const Value cache = node[0], update = node[1];
  const int64_t axis = node.integer("axis", -2);
  Value places = indexAlong(update, axis);
  if (node.has(2)) places = places + along(node[2], 0, update.rank());
  if (node.choice("mode", "linear circular"))
    places = map(Function::Mod, {places, scalarLike(places, cache.extent(axis))});
  return scatterAlong(cache, axis, places, update);
}

Value reverseSequence(Operation& node) {
  const Value x = node[0];
  const int64_t axis = node.integer("time_axis", 0);
  const Value lengths = along(node[1], x.axis(node.integer("batch_axis", 1)), x.rank()), places = indexAlong(x, axis);
  return gatherAlong(x, axis, where(less(places, lengths), lengths - places - 1, places));
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"Gather", [](Operation& node) { return gather(node[0], node.integer("axis", 0), cast(node[1], Type::Int64)); },
     AlongTime},
    {"GatherElements", gatherElements, BesideTime},
    {"GatherND", [](Operation& node) { return gatherNd(node[0], node[1], node.integer("batch_dims", 0)); }, BesideTime},
    {"ReverseSequence", reverseSequence, BesideTime},
    {"Scatter", scatterElements, BesideTime},
    {"ScatterElements", scatterElements, BesideTime},
    {"ScatterND", scatterNd, BesideTime},
    {"TensorScatter", tensorScatter, BesideTime},
};

}  // namespace

Operators indexingOperators() { return kOperators; }

}  // namespace pulsify::onnx
