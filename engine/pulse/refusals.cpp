#include "engine/pulse/refusals.h"

#include <algorithm>

#include "engine/ops/ops.h"
#include "engine/pulse/interleave.h"

namespace pulsify {
namespace {

/// Why a node cannot stream, or null.
using Reason = const char*;

constexpr Reason kTwoTimeAxes =
    "it relates every frame to every other, so it needs the whole input. Attention streams under a mask that lets each "
    "frame see only a fixed window around it";
constexpr Reason kReduction =
    "it reduces over all of time, so it needs the whole input. A running mean (CumSum over a frame count) or a pool "
    "over a fixed window would stream";
constexpr Reason kTransform =
    "it works on all of time at once, so it needs the whole input. It would stream on frames of a fixed window";
constexpr Reason kBackward =
    "it runs backward in time, so its first frame needs the last of the input. One direction, forward, would stream";
constexpr Reason kFromTheEnd =
    "where it starts depends on the length of the whole input. A fixed offset from the start, and fixed pads in place "
    "of SAME padding with a stride, would stream";
constexpr Reason kPicked =
    "it picks one frame out of the whole input. Return every frame, and pick from the stream's output";
constexpr Reason kRetracts =
    "a longer input makes its result shorter, so no frame of it is ever certain. Cut a fixed number of frames";
constexpr Reason kLengthAsData =
    "it computes with the length of the whole input. A running count of frames (Range) would stream";
constexpr Reason kIndexed =
    "it picks frames by indices that are not evenly spaced, which may reach anywhere in the input. Indices of the form "
    "stride * position + constants would stream";
constexpr Reason kJoinedAfter =
    "it puts frames after the end of a stream, which would have to be kept until then. Only constants may follow a "
    "stream; Pad can repeat or reflect its end";
constexpr Reason kMixed =
    "it has time inside another axis, where frames are not in the order in which they arrive. Keep time an axis of its "
    "own (a Transpose moves it, a Reshape does not), or take the axes apart again before anything looks along it";
constexpr Reason kFirstState =
    "its first state is computed from an input. Give that input in `constants`, or start from a constant";
constexpr Reason kLastState =
    "its last state is used, which exists only once the input has ended. Leave that output out with `outputs`, or use "
    "the state of each frame";
constexpr Reason kFromFixed =
    "it stretches a fixed tensor to the length of the input, which no window of frames can do";

class Examiner {
 public:
  explicit Examiner(const Graph& graph)
      : graph_(graph), readers_(graph.readers()), interleaves_(interleavesOf(graph)) {}

  Reason examine(const Node& node) const {
    const auto timeAxes = [&](Wire wire) { return sizeOf(timeAxesOf(graph_.dims(wire))); };
    if (std::ranges::any_of(node.inputs, [&](Wire input) { return timeAxes(input) > 1; })) return nullptr;
    if (timeAxes(node.output) > 1) return kTwoTimeAxes;
    bool streamed = false;
    for (int i = 0; i < sizeOf(node.inputs); i++) {
      if (graph_.producer(node.inputs[i]).as<op::Symbolic>()) return kLengthAsData;
      const int axis = timeAxisOf(graph_.dims(node.inputs[i]));
      streamed = streamed || axis >= 0;
      if (axis >= 0 && !carriesAxis(graph_, node, i, axis))
        if (const Reason reason = alongTime(node, axis)) return reason;
    }
    if (streamed && node.isView() && timeAxes(node.output) == 0) return kPicked;
    if (!interleaves_[node.output]) return kMixed;
    if (const auto* slice = node.as<op::Slice>(); slice && !slice->start.isConstant()) return kFromTheEnd;
    const bool makesTime = !streamed && timeAxes(node.output) > 0 && !node.inputs.empty();
    return makesTime && !node.as<op::Broadcast>() ? kFromFixed : nullptr;
  }

  Reason examineOutput(Wire wire) const {
    const int axis = timeAxisOf(graph_.dims(wire));
    if (axis < 0 || !graph_.dims(wire)[axis].grows()) return "it does not grow with the input";
    return interleaves_[wire].value_or(Interleave{}).isMixed() ? "it has time inside another axis" : nullptr;
  }

 private:
  const Dim& lengthOf(Wire wire, int axis) const { return graph_.dims(wire)[axis]; }

  Reason alongTime(const Node& node, int axis) const {
    if (node.as<op::Window>() || node.as<op::Reshape>() || node.as<op::Accumulate>()) return nullptr;
    if (const auto* slice = node.as<op::Slice>()) {
      if (slice->step < 0) return kBackward;
      if (!slice->start.isConstant() && slice->length.eventually() == 1) return kPicked;
      return !slice->start.isConstant() ? kFromTheEnd : neverShrinks(slice->length) ? nullptr : kRetracts;
    }
    if (const auto* pad = node.as<op::Pad>()) {
      if (!pad->before.isConstant() || pad->after.grows()) return kFromTheEnd;
      return pad->after != 0 && !lengthOf(node.inputs[0], axis).grows() ? kJoinedAfter : nullptr;
    }
    if (node.as<op::Concat>()) return ofConcat(node, axis);
    if (const auto* recur = node.as<op::Recur>())
      return recur->backward[0] || (recur->backward[1] && lengthOf(node.inputs[0], 1) != 1)
                 ? kBackward
                 : ofStates(std::span(node.inputs).subspan(3), node.output + 1);
    if (const auto* carry = node.as<op::Carry>(); carry && axis == 0 && !hasTime(*carry->body))
      return ofStates(std::span(node.inputs).first(carry->states), node.output);
    if (node.as<op::Gather>()) return kIndexed;
    return node.as<op::Reduce>() || node.as<op::Contract>() || node.as<op::Softmax>() ? kReduction : kTransform;
  }

  Reason ofConcat(const Node& node, int axis) const {
    bool afterStream = false;
    for (const Wire part : node.inputs) {
      const Dim& length = lengthOf(part, axis);
      if (length.isConstant() && !graph_.constant(part)) return kFirstState;
      if (!length.isConstant() && (afterStream || (!length.grows() && !length.eventually()))) return kJoinedAfter;
      afterStream = afterStream || length.grows();
    }
    return nullptr;
  }

  Reason ofStates(std::span<const Wire> first, Wire last) const {
    for (int i = 0; i < sizeOf(first); i++) {
      if (!readers_[last + i].empty()) return kLastState;
      if (!graph_.constant(first[i])) return kFirstState;
    }
    return nullptr;
  }

  static bool hasTime(const Graph& body) {
    return std::ranges::any_of(body.nodes(), [&](const Node& node) {
      return node.as<op::Symbolic>() || timeAxisOf(body.dims(node.output)) >= 0;
    });
  }

  const Graph& graph_;
  std::vector<std::vector<const Node*>> readers_;
  std::vector<std::optional<Interleave>> interleaves_;
};

Origin originOf(const Node& node) { return node.origin ? *node.origin : Origin{}; }

[[noreturn]] void refuse(std::vector<Blame> blame) {
  const Blame& first = blame[0];
  Error error(Code::NotStreamable,
              text("{} node '{}' cannot stream: {}.", first.origin.op, first.origin.node, first.reason));
  if (blame.size() > 1)
    error.message += text(" Nodes that cannot stream: {}; `pulsify inspect` lists them.", blame.size());
  error.blame = std::move(blame);
  throw error;
}

}  // namespace

void checkStreams(const Graph& graph, const std::vector<std::string>& outputs) {
  const Examiner examiner(graph);
  std::vector<Blame> blame, masks;
  for (const Node& node : graph.nodes()) {
    const Reason reason = examiner.examine(node);
    // A mask over two time axes is built before the attention that it serves, which tells the user more.
    std::vector<Blame>& list = reason == kTwoTimeAxes && !node.as<op::Contract>() ? masks : blame;
    if (reason && (list.empty() || list.back().origin != originOf(node))) list.push_back({originOf(node), reason});
  }
  blame.insert(blame.end(), masks.begin(), masks.end());
  for (size_t i = 0; i < outputs.size() && blame.empty(); i++)
    if (const Reason reason = examiner.examineOutput(graph.outputs[i]))
      blame.push_back({originOf(graph.producer(graph.outputs[i])),
                       text("its output '{}' is no stream: {}. Leave it out with `outputs`", outputs[i], reason)});
  if (!blame.empty()) refuse(std::move(blame));
}

std::vector<bool> possibleOutputs(const Graph& graph) {
  const Examiner examiner(graph);
  std::vector<bool> streams(graph.wireCount()), possible(graph.wireCount());
  for (const Node& node : graph.nodes()) {
    if (!std::ranges::all_of(node.inputs, [&](Wire input) { return streams[input]; }) || examiner.examine(node))
      continue;
    for (Wire wire = node.output; wire < node.output + node.outputCount; wire++) {
      streams[wire] = true;
      possible[wire] = !examiner.examineOutput(wire);
    }
  }
  return possible;
}

}  // namespace pulsify
