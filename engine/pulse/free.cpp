#include "engine/pulse/free.h"

#include <algorithm>
#include <numeric>

#include "engine/base/limits.h"
#include "engine/compose/shape.h"
#include "engine/graph/regroup.h"
#include "engine/ops/ops.h"
#include "engine/passes/lift.h"
#include "engine/passes/rewrite.h"

namespace pulsify {
namespace {

/// How a wire changes from one window to the next.
struct Motion {
  enum Kind : uint8_t { Still, Slides, PerWindow };

  Kind kind = Still;
  int axis = 0;        ///< The axis that slides,
  int64_t stride = 1;  ///< and the input frames between two of its elements.
  bool operator==(const Motion&) const = default;
};

constexpr Motion kPerWindow{Motion::PerWindow};

bool isUniform(const Tensor& tensor, int axis) {
  const std::span<const std::byte> bytes = tensor.bytes();
  const size_t element = product(std::span(tensor.shape()).subspan(axis + 1)) * bytesOf(tensor.type());
  const size_t run = element * tensor.shape()[axis];
  for (size_t at = 0; at < bytes.size(); at += run)
    if (!std::ranges::equal(bytes.subspan(at, run - element), bytes.subspan(at + element, run - element))) return false;
  return true;
}

/// Whether the operand is what a Gather looks up in along `axis`, so that its own length there is not time.
bool isTable(const Node& node, int operand, int axis) {
  const auto* gather = node.as<op::Gather>();
  return gather && gather->axis == axis && operand == 0;
}

/// Finds each wire's motion.
class Tracker {
 public:
  Tracker(const Graph& graph, const Axes& timeAxes) : motions(graph.wireCount()), graph_(graph) {
    for (int i = 0; i < sizeOf(timeAxes); i++)
      if (timeAxes[i] >= 0) motions[graph.inputs[i]] = {Motion::Slides, timeAxes[i]};
    for (const Node& node : graph.nodes()) {
      if (std::ranges::all_of(node.inputs, [&](Wire wire) { return motions[wire].kind == Motion::Still; })) continue;
      checkFree(node);
      const Motion motion = follow(node);
      std::fill_n(motions.begin() + node.output, node.outputCount, motion);
      hop = checkedMultiply(hop / std::gcd(hop, motion.stride), motion.stride);
      check(hop <= limits::kPeriod, Code::Limit, "the model's stride is over {} frames", limits::kPeriod);
    }
  }

  std::vector<Motion> motions;
  int64_t hop = 1;  ///< Input frames between two windows.

 private:
  /// One element has no neighbours to share with another window, so it need not be followed any further.
  bool slides(Wire wire) const {
    return motions[wire].kind == Motion::Slides && graph_.dims(wire)[motions[wire].axis].value() > 1;
  }

  void checkFree(const Node& node) const {
    for (int i = 0; i < sizeOf(node.inputs); i++) {
      if (!slides(node.inputs[i])) continue;
      const int axis = motions[node.inputs[i]].axis;
      const auto* carry = node.as<op::Carry>();
      const bool isSteps = carry ? carry->states > 0 && i >= carry->states && i < carry->states + carry->sequences
                                 : node.as<op::Recur>() && i == 0;
      if (node.as<op::Concat>() && node.as<op::Concat>()->axis == axis)
        refuse(node, "it pads or extends each window along time", "without padding on that axis");
      if ((isSteps && axis == 0) || (node.as<op::Accumulate>() && node.as<op::Accumulate>()->axis == axis))
        refuse(node, "its state starts afresh in each window", "with its state as inputs and outputs for `stepwise`");
    }
  }

  [[noreturn]] static void refuse(const Node& node, const char* cause, const char* remedy) {
    Error error(Code::NotStreamable,
                text("{}, so windows that overlap have different values, and the fixed axis cannot be freed. Export "
                     "the model with a dynamic time axis or {}, or call `run` on each window",
                     cause, remedy));
    if (node.origin) error.attribute(*node.origin);
    throw error;
  }

  /// Whether every operand slides as `motion` says, or is the same all along that axis.
  bool movesAsOne(const Node& node, const Motion& motion) const {
    for (int i = 0; i < sizeOf(node.inputs); i++) {
      const Wire wire = node.inputs[i];
      const Tensor* constant = graph_.constant(wire);
      const bool fits = motions[wire].kind != Motion::Still
                            ? slides(wire) && motions[wire] == motion && carriesAxis(graph_, node, i, motion.axis)
                            : isTable(node, i, motion.axis) || graph_.dims(wire)[motion.axis] == 1 ||
                                  (constant && isUniform(*constant, motion.axis));
      if (!fits) return false;
    }
    return true;
  }

  /// A Reshape may cut time into blocks, and then the blocks slide. One that merges it with another axis ends that.
  static Motion followReshape(const Dims& from, const Dims& to, Motion motion) {
    for (const AxisGroup& group : regroup(from, to).value_or(std::vector<AxisGroup>{}))
      if (group.from == Axes{motion.axis})
        return {Motion::Slides, group.to[0], motion.stride * (from[motion.axis].value() / to[group.to[0]].value())};
    return kPerWindow;
  }

  Motion follow(const Node& node) const {
    const auto first = std::ranges::find_if(node.inputs, [&](Wire wire) { return slides(wire); });
    if (first == node.inputs.end() || node.as<op::Recur>() || node.as<op::Carry>() || node.as<op::Call>())
      return kPerWindow;
    if (volumeOf(graph_.dims(node.output)) == 0) return kPerWindow;
    const Motion motion = motions[*first];
    const auto every = [&](int64_t step) {
      return Motion{Motion::Slides, motion.axis, checkedMultiply(motion.stride, step)};
    };
    if (const auto* op = node.as<op::Reshape>()) return followReshape(graph_.dims(*first), op->dims, motion);
    if (const auto* op = node.as<op::Transpose>())
      return {motion.kind, inverseOf(op->order)[motion.axis], motion.stride};
    if (const auto* op = node.as<op::Window>(); op && op->axis == motion.axis) return every(op->stride);
    if (const auto* op = node.as<op::Slice>(); op && op->axis == motion.axis && op->step > 0) return every(op->step);
    return movesAsOne(node, motion) ? motion : kPerWindow;
  }

  const Graph& graph_;
};

/// Builds one node, or one output, again with T.
class Freer {
 public:
  Freer(const Tracker& tracker, const Rewriter& rewriter)
      : graph_(rewriter.source()), tracker_(tracker), rewriter_(rewriter) {}

  Values results(const Node& node) const {
    const Motion::Kind kind = motion(node.output).kind;
    if (kind == Motion::Still) return rewriter_.copy(node, node.op);
    if (kind == Motion::Slides) return {sliding(node)};
    Values operands;
    std::vector<bool> moves;
    for (const Wire wire : node.inputs) {
      operands.push_back(windowsOf(wire));
      moves.push_back(motion(wire).kind != Motion::Still);
    }
    return withLeadingAxis(node.op, operands, moves);
  }

  Value output(Wire wire) const {
    const Motion::Kind kind = motion(wire).kind;
    if (kind == Motion::Still || (kind == Motion::Slides && stretch(wire) > 1)) return rewriter_[wire];
    const Wire input = *std::ranges::find_if(graph_.inputs, [&](Wire w) { return motion(w).kind == Motion::Slides; });

    // A model that ignores the end of its window has a result before the window is whole, which must not count.
    const Dim count = max(floorDiv(Dim::time() - stretch(input), tracker_.hop) + 1, 0);
    Value windows = windowsOf(wire);
    if (!agree(windows.dim(0), count)) windows = slice(windows, 0, 0, count);

    const int axis = motion(kind == Motion::Slides ? wire : input).axis;
    const Dims& dims = graph_.dims(wire);
    const bool hasPlace = kind == Motion::Slides || (dims.size() == graph_.dims(input).size() && dims[axis] == 1);
    return hasPlace ? moveAxis(squeeze(windows, {axis + 1}), 0, axis) : windows;
  }

 private:
  const Motion& motion(Wire wire) const { return tracker_.motions[wire]; }
  /// The length of a sliding wire in one window.
  int64_t stretch(Wire wire) const { return graph_.dims(wire)[motion(wire).axis].value(); }

  /// The wire's old value for each window, along a new leading axis.
  Value windowsOf(Wire wire) const {
    const auto [kind, axis, stride] = motion(wire);
    if (kind != Motion::Slides) return rewriter_[wire];
    const Value windows = window(rewriter_[wire], axis, stretch(wire), tracker_.hop / stride);
    return moveAxis(moveAxis(windows, axis, 0), -1, axis + 1);
  }

  Value sliding(const Node& node) const {
    const int axis = motion(node.output).axis;
    Dims dims = graph_.dims(node.output);
    if (const auto* input = node.as<op::Input>()) {
      dims[axis] = Dim::time();
      return rewriter_.builder().input({input->fact.type, dims});
    }
    const Wire first =
        *std::ranges::find_if(node.inputs, [&](Wire wire) { return motion(wire).kind == Motion::Slides; });
    const int from = motion(first).axis;
    const Value x = rewriter_[first];
    const Dim& length = x.dim(from);
    dims[axis] = length;

    if (node.as<op::Broadcast>()) return broadcast(x, dims);
    if (node.as<op::Reshape>()) {
      const int64_t block = stretch(first) / stretch(node.output);
      const Value blocks = moveAxis(window(x, from, block, block), -1, from + 1);
      dims[axis] = blocks.dim(from);
      return reshape(blocks, dims);
    }
    if (const auto* op = node.as<op::Slice>(); op && op->axis == axis) {
      const Dim last = op->start + (op->length - 1) * op->step;
      return slice(x, axis, op->start, max(length - (stretch(first) - 1 - last), 0), op->step);
    }
    Values operands = rewriter_.operandsOf(node);
    for (int i = 0; i < sizeOf(operands); i++) {
      if (motion(node.inputs[i]).kind == Motion::Slides || isTable(node, i, axis)) continue;
      operands[i] = slice(operands[i], axis, 0, 1);
      if (const auto* concat = node.as<op::Concat>()) {
        dims[concat->axis] = 1;
        operands[i] = broadcast(operands[i], dims);
      }
    }
    return x.builder->add(node.op, operands);
  }

  const Graph& graph_;
  const Tracker& tracker_;
  const Rewriter& rewriter_;
};

}  // namespace

Graph freeTime(const Graph& graph, const Axes& timeAxes) {
  const Tracker tracker(graph, timeAxes);
  return rebuild(
      graph, [&](const Rewriter& rewriter, const Node& node) { return Freer(tracker, rewriter).results(node); },
      [&](const Rewriter& rewriter, Wire wire) { return Freer(tracker, rewriter).output(wire); });
}

}  // namespace pulsify
