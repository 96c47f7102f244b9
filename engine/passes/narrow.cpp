#include "engine/passes/narrow.h"

#include <algorithm>

#include "engine/graph/regroup.h"

namespace pulsify {
namespace {

class Narrower {
 public:
  explicit Narrower(const Rewriter& rewriter) : rewriter_(rewriter) {}

  Value sliced(Value x, const op::Slice& slice) {
    const bool worthwhile = rewriter_.isSole(x) && slice.length != x.dims()[slice.axis] && --budget_ > 0;
    const std::optional<Value> narrower = worthwhile ? pushedInto(x, slice) : std::nullopt;
    return narrower ? *narrower : x.builder->add(slice, {x});
  }

 private:
  std::optional<Value> pushedInto(Value x, op::Slice slice) {
    const Node& node = x.node();
    Op op = node.op;
    if (node.as<op::Map>() || node.as<op::Contract>()) return ofEachOperand(x, slice);
    if (const auto* concat = node.as<op::Concat>(); concat && concat->axis == slice.axis) return ofParts(x, slice);
    if (const auto* transpose = node.as<op::Transpose>()) {
      slice.axis = transpose->order[slice.axis];
    } else if (auto* reshape = std::get_if<op::Reshape>(&op)) {
      const auto groups = regroup(x.operand(0).dims(), x.dims()).value_or(std::vector<AxisGroup>());
      const auto group = std::ranges::find(groups, Axes{slice.axis}, &AxisGroup::to);
      if (group == groups.end() || group->from.size() > 1) return {};
      reshape->dims[slice.axis] = slice.length;
      slice.axis = group->from[0];
    } else if (auto* window = std::get_if<op::Window>(&op); window && slice.axis < x.rank() - 1) {
      if (slice.axis == window->axis) {
        slice.start = slice.start * window->stride;
        window->stride *= std::exchange(slice.step, 1);
        slice.length = (slice.length - 1) * window->stride + window->span();
      }
    } else {
      return {};
    }
    return rebuilt(x, op, {sliced(x.operand(0), slice)});
  }

  Value ofEachOperand(Value x, const op::Slice& slice) {
    Values operands;
    for (int i = 0; i < sizeOf(x.node().inputs); i++)
      operands.push_back(x.operand(i).dims()[slice.axis] == 1 ? x.operand(i) : sliced(x.operand(i), slice));
    return rebuilt(x, x.node().op, operands);
  }

  std::optional<Value> ofParts(Value x, const op::Slice& slice) {
    if (slice.step != 1) return {};
    Values parts;
    int64_t start = slice.start.value(), end = start + slice.length.value();
    for (int i = 0; i < sizeOf(x.node().inputs); i++) {
      const int64_t length = x.operand(i).extent(slice.axis), from = std::max<int64_t>(start, 0),
                    to = std::min(end, length);
      if (from < to) parts.push_back(sliced(x.operand(i), {slice.axis, from, to - from}));
      start -= length;
      end -= length;
    }
    return rebuilt(x, x.node().op, parts);
  }

  const Rewriter& rewriter_;
  int budget_ = 32;
};

}  // namespace

std::optional<Value> narrowToSlice(const Rewriter& rewriter, const Node& node) {
  const auto* slice = node.as<op::Slice>();
  if (!slice || slice->step < 0 || !slice->start.isConstant() || !slice->length.isConstant()) return {};
  const Value x = rewriter[node.inputs[0]];
  if (!x.dims()[slice->axis].isConstant()) return {};
  return Narrower(rewriter).sliced(x, *slice);
}

}  // namespace pulsify
