// The gathers of shape.h. Evenly spaced indices become views, which cost nothing and can lie along time.
#include <algorithm>
#include <cmath>

#include "engine/compose/affine.h"
#include "engine/compose/arithmetic.h"
#include "engine/compose/shape.h"

namespace pulsify {
namespace {

/// Checks constant indices, and counts the negative ones from the start.
Value checked(Value indices, const Dim& length) {
  check(!isFloat(indices.type()), Code::InvalidModel, "indices are {}, and must be integers", indices.type());
  indices = cast(indices, Type::Int64);
  if (!indices.constant() || !length.isConstant()) return indices;
  const Tensor copy = indices.constant()->clone();
  for (int64_t& index : copy.as<int64_t>()) {
    check(index >= -length.value() && index < length.value(), Code::InvalidInput,
          "index {} is out of range for an axis of {}", index, length);
    if (index < 0) index += length.value();
  }
  return indices.builder->constant(copy);
}

/// The elements at offset + slope * i, or at offset + slope * i + other slope * j, on one or two axes in place of
/// `axis`.
std::optional<Value> asView(Value x, int axis, Value indices) {
  const std::optional<Affine> affine = affineOf(indices.builder->graph(), indices.wire);
  if (!affine || !(affine->offset >= 0 && affine->offset <= INT32_MAX)) return {};
  if (x.dims()[axis].isConstant() && !indices.constant()) return {};
  Dims counts;
  Ints slopes;
  for (int i = 0; i < indices.rank(); i++) {
    if (indices.dims()[i] == 1) continue;
    if (!(std::abs(affine->slopes[i]) <= INT32_MAX)) return {};
    counts.push_back(indices.dims()[i]);
    slopes.push_back(static_cast<int64_t>(affine->slopes[i]));
  }
  const auto start = static_cast<int64_t>(affine->offset);
  if (counts.size() == 1 && slopes[0] < 0 && x.dims()[axis].isConstant())
    return x.builder->add(op::Slice{axis, start, counts[0], slopes[0]}, {x});
  if (counts.empty() || counts.size() > 2 || std::ranges::min(slopes) <= 0) return {};
  Dim end = start + 1;
  for (size_t i = 0; i < counts.size(); i++) end = end + (counts[i] - 1) * slopes[i];
  if (counts.size() == 1) return slice(x, axis, start, max(end, 0), slopes[0]);
  const int taps = counts[1].isConstant() ? 1 : 0;
  if (!counts[taps].isConstant()) return {};
  const Value windows =
      window(slice(x, axis, start, max(end, 0)), axis, counts[taps].value(), slopes[1 - taps], slopes[taps]);
  return moveAxis(windows, -1, axis + taps);
}

}  // namespace

Value gather(Value x, int64_t axis, Value indices) {
  const int at = x.axis(axis);
  indices = checked(indices, x.dims()[at]);
  Dims dims = x.dims();
  dims.insert(dims.erase(dims.begin() + at), indices.dims().begin(), indices.dims().end());
  if (indices.constant() && indices.constant()->size() == 1)
    return reshape(select(x, at, indices.constant()->integer(0)), dims);
  if (const std::optional<Value> view = asView(x, at, indices)) return reshape(*view, dims);

  // The indices keep their axes, with the gathered one last among them, so that time may lie on any.
  if (indices.rank() == 0) indices = withRank(indices, 1);
  Dims ofData = x.dims(), ofIndices(x.rank(), 1);
  ofData.insert(ofData.begin() + at, indices.rank() - 1, 1);
  ofIndices.insert(ofIndices.erase(ofIndices.begin() + at), indices.dims().begin(), indices.dims().end());
  const op::Gather along{at + indices.rank() - 1};
  return reshape(x.builder->add(along, {reshape(x, ofData), reshape(indices, ofIndices)}), dims);
}

Value gatherAlong(Value x, int64_t axis, Value indices) {
  check(x.rank() == indices.rank(), Code::InvalidInput, "indices {} do not have the rank of {}", indices.dims(),
        x.dims());
  return x.builder->add(op::Gather{x.axis(axis)}, {x, checked(indices, x.dim(axis))});
}

}  // namespace pulsify
