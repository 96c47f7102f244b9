#include "engine/pulse/separate.h"

#include <numeric>

#include "engine/compose/shape.h"
#include "engine/graph/regroup.h"
#include "engine/passes/rewrite.h"
#include "engine/pulse/interleave.h"

namespace pulsify {
namespace {

struct Framing {
  int axis;
  Dim length;
  int64_t outer, inner;

  explicit Framing(const Dims& dims)
      : axis(timeAxisOf(dims)),
        length(dims[axis]),
        outer(around(dims, axis).before.value()),
        inner(around(dims, axis).after.value()) {}
};

Value reshaped(Value x, Dims dims) { return x.builder->add(op::Reshape{std::move(dims)}, {x}); }

/// Each `count` frames as one, with a new axis after time.
Value stacked(Value x, int64_t count) {
  const int axis = timeAxisOf(x.dims());
  return moveAxis(window(x, axis, count, count), -1, axis + 1);
}

/// For dims with the same volume before time.
Value reframed(Value x, const Dims& dims) {
  const Framing from(x.dims()), to(dims);
  if (from.inner % to.inner == 0) return reshaped(x, dims);
  const int64_t piece = std::gcd(from.inner, to.inner);
  if (piece != from.inner) x = reshaped(x, {from.outer, from.length * (from.inner / piece), piece});
  return reshaped(stacked(x, to.inner / piece), dims);
}

Value separateReshape(Value x, const Dims& dims, Interleave mixed) {
  const Framing from(x.dims()), to(dims);
  if (from.outer > to.outer)
    return reshaped(transpose(reshaped(x, {to.outer, from.outer / to.outer, from.length, from.inner}), {0, 2, 1, 3}),
                    dims);
  if (from.outer < to.outer) {
    x = stacked(x, mixed.outer * mixed.inner);
    x = transpose(reshaped(x, {from.outer, x.dims()[from.axis], mixed.outer, mixed.inner * from.inner}), {0, 2, 1, 3});
  }
  return reframed(x, dims);
}

}  // namespace

Graph separateTime(const Graph& graph) {
  const auto interleaves = interleavesOf(graph);
  return rewrite(graph, [&](const Rewriter& rewriter, const Node& node) -> std::optional<Value> {
    if (&rewriter.source() != &graph || node.inputs.empty()) return {};
    const Value x = rewriter[node.inputs[0]];
    const int axis = timeAxisOf(x.dims());
    if (axis < 0) return {};
    if (const auto* reshape = node.as<op::Reshape>())
      return separateReshape(x, reshape->dims, *interleaves[node.inputs[0]]);
    const auto* slice = node.as<op::Slice>();
    if (!slice || slice->axis != axis || slice->step == 1) return {};
    const Value kept =
        x.builder->add(op::Slice{axis, slice->start, max((slice->length - 1) * slice->step + 1, 0)}, {x});
    return squeeze(window(kept, axis, 1, slice->step), {-1});
  });
}

}  // namespace pulsify
