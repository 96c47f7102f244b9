#include "engine/pulse/split.h"

#include <algorithm>
#include <cmath>

#include "engine/graph/regroup.h"
#include "engine/ops/dense_plan.h"
#include "engine/ops/ops.h"
#include "engine/passes/rewrite.h"
#include "engine/pulse/interleave.h"

namespace pulsify {
namespace {

/// What is known of a streamed wire.
struct Flow {
  Pace pace;
  int stage = -1;       ///< The last that it needs; -1 for an input.
  bool inside = false;  ///< Whether that is a region which has the wire without a queue.
  std::optional<Tap> tap;
  bool copied = false;  ///< Whether each region that needs the wire computes it again.
};

struct Region {
  Builder builder;
  std::unordered_map<uint64_t, Wires> wires;  ///< For each node of the whole graph, by first result, its results here.
  Values outputs;
  RegionDraft draft;
  Dim length;  ///< Of its wires, in the whole graph.
};

bool same(const Dim& a, const Dim& b) { return neverBelow(a, b) && neverBelow(b, a); }

class Splitter {
 public:
  explicit Splitter(const Graph& graph)
      : graph_(graph), uniform_(uniformWires(graph)), readers_(graph.readers()), flows_(graph.wireCount()) {}

  Draft split() {
    for (const Wire input : graph_.inputs) {
      if (axisOf(input) < 0) controls_.push_back(input);
      else draft_.queues[enqueue(input, Pace{}, -1)].inOrder = true;
    }
    for (const Node& node : graph_.nodes()) {
      try {
        if (!node.as<op::Input>()) visit(node);
      } catch (Error& error) {
        if (node.origin) error.attribute(*node.origin);
        throw;
      }
    }
    for (const Wire output : graph_.outputs) {
      const Tap tap = orderedTapOf(output);
      draft_.outputs.push_back({tap, flows_[output].pace});
    }
    for (int stage = 0; stage < sizeOf(regions_); stage++) {
      if (!regions_[stage]) continue;
      regions_[stage]->draft.graph = regions_[stage]->builder.finish(regions_[stage]->outputs);
      draft_.stages[stage] = std::move(regions_[stage]->draft);
    }
    return std::move(draft_);
  }

 private:
  int axisOf(Wire wire) const { return timeAxisOf(graph_.dims(wire)); }
  const Dim& lengthOf(Wire wire) const { return graph_.dims(wire)[axisOf(wire)]; }
  bool isStream(Wire wire) const { return axisOf(wire) >= 0 && !uniform_[wire]; }

  bool touchesTime(const Node& node) const {
    for (int i = 0; i < sizeOf(node.inputs); i++)
      if (const int axis = axisOf(node.inputs[i]); axis >= 0 && !carriesAxis(graph_, node, i, axis)) return true;
    return false;
  }

  void visit(const Node& node) {
    if (const auto* position = node.as<op::Position>()) {
      flows_[node.output] = count(position->length);
    } else if (!touchesTime(node)) {
      if (std::ranges::none_of(node.inputs, [&](Wire input) { return isStream(input); })) return;
      if (!node.isView()) return compute(node);
      const Flow& operand = flows_[node.inputs[0]];
      flows_[node.output] = {operand.pace, operand.stage, operand.inside, {}, true};
    } else if (const auto* window = node.as<op::Window>()) {
      slide(*window, node);
    } else if (const auto* slice = node.as<op::Slice>()) {
      trim(*slice, node);
    } else if (const auto* padding = node.as<op::Pad>()) {
      pad(*padding, node);
    } else if (const auto* concat = node.as<op::Concat>()) {
      splice(concat->axis, node);
    } else if (node.as<op::Reshape>()) {
      unstack(node);
    } else {
      compute(node);
      for (int i = 0; i < node.outputCount; i++) flows_[node.output + i].pace.earliest = -INFINITY;
    }
  }

  // The rules.

  Flow count(const Dim& length) {
    check(neverShrinks(length), Code::NotStreamable, "its length {} is not one that a stream can have", length);
    const int queue = addQueue({Type::Int64, {length}}, length);
    const double slope = length.trend()->slope();
    return {{length, slope > 0 ? 1 / slope : 1}, addStage(CountStage{length, queue}), false, Tap{queue}};
  }

  void slide(const op::Window& window, const Node& node) {
    tapOf(node.inputs[0]);
    const Flow& operand = flows_[node.inputs[0]];
    Flow& flow = flows_[node.output] = {operand.pace.windowed(window), operand.stage, false, {}, true};
    if (window.span() > 1) flow.pace.require(lengthOf(node.inputs[0]), window.span());
  }

  void trim(const op::Slice& slice, const Node& node) {
    Tap tap = tapOf(node.inputs[0]);
    std::optional<Dim> end = slice.start + slice.length;
    if (neverBelow(*end, lengthOf(node.inputs[0]))) end.reset();
    if (end) tap.end = *end + tap.skip;
    tap.skip += slice.start.value();
    const Flow& operand = flows_[node.inputs[0]];
    flows_[node.output] = {operand.pace.trimmed(slice.start.value(), end), operand.stage, false, tap};
  }

  void pad(const op::Pad& padding, const Node& node) {
    const Wire input = node.inputs[0];
    const bool isSole = !flows_[input].tap && readers_[input].size() == 1;
    Fact fact = graph_.fact(node.output);
    fact.dims[padding.axis] = 1;
    PadStage stage{tapOf(input), 0, padding, Tensor::filled(fact.type, shapeOf(fact.dims), padding.value)};
    Pace pace = flows_[input].pace.padded(padding);
    pace.require(lengthOf(input), padding.shortest);
    if (padding.mode == PadMode::Constant && (padding.after == 0 || isSole) && addLead(stage)) {
      const int queue = stage.input.queue;
      const int last = padding.after == 0 ? flows_[input].stage : addStage(TailStage{queue, padding, stage.frame});
      flows_[node.output] = {pace, last, false, Tap{queue, -padding.before.value()}};
      return;
    }
    if (padding.mode != PadMode::Constant) {
      check(padding.after.trend().has_value(), Code::NotStreamable, "its padding {} has no bound", padding.after);
      for (int64_t time = 0; time < padding.after.trend()->from + padding.after.trend()->period; time++)
        stage.input.keep = std::max(stage.input.keep, static_cast<int32_t>(padding.after.at(time) + 1));
    }
    stage.output = enqueue(node.output, pace, sizeOf(draft_.stages));
    draft_.queues[stage.output].source = draft_.queues[stage.input.queue].source;
    addStage(std::move(stage));
  }

  /// Puts the padding in front of the operand's own queue, which saves the copy, if the operand is all of that queue.
  bool addLead(const PadStage& pad) {
    Lead& lead = draft_.queues[pad.input.queue].lead;
    if (pad.input.skip != 0 || pad.input.end || (lead.frames > 0 && lead.frame != pad.frame)) return false;
    lead = {std::max(lead.frames, pad.padding.before.value()), pad.frame};
    return true;
  }

  void splice(int axis, const Node& node) {
    SpliceStage stage;
    Pace pace{.ready = 0};
    int64_t length = 0;
    for (const Wire input : node.inputs) {
      SpliceStage::Part& part = stage.parts.emplace_back();
      part.length = graph_.dims(input)[axis].eventually().value_or(INT64_MAX);
      if (const Tensor* constant = graph_.constant(input)) {
        Axes order = axesBetween(0, constant->rank());
        std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
        part.frames = evaluate(op::Transpose{order}, {constant, 1})[0];
      } else {
        part.tap = orderedTapOf(input);
      }
      if (length == INT64_MAX) continue;
      pace = pace.followedBy(length, part.tap ? flows_[input].pace : Pace{.ready = part.length});
      length = part.length == INT64_MAX ? INT64_MAX : length + part.length;
    }
    stage.output = enqueue(node.output, pace, sizeOf(draft_.stages));
    draft_.queues[stage.output].inOrder = true;
    addStage(std::move(stage));
  }

  void unstack(const Node& node) {
    const Wire input = node.inputs[0];
    const int64_t count = around(graph_.dims(input), axisOf(input)).after.value() /
                          around(graph_.dims(node.output), axisOf(node.output)).after.value();
    const Flow flow = gather({input});
    Region& region = *regions_[flow.stage];
    region.builder.setOrigin(node.origin);
    const Value frames = region.builder.add(withTime(node.op, time_ * count), {bring(region, input)});
    emit(region, frames, enqueue(node.output, flow.pace.unstacked(count), flow.stage), count);
  }

  void compute(const Node& node) {
    const Flow flow = gather(node.inputs);
    Region& region = *regions_[flow.stage];
    for (const Wire input : node.inputs) bring(region, input);
    copyInto(region, node);
    std::fill_n(flows_.begin() + node.output, node.outputCount, flow);
  }

  // Regions.

  /// Finds or starts a region where all of `wires` can be had.
  Flow gather(const Wires& wires) {
    std::vector<Flow> flows;
    for (const Wire wire : wires)
      if (isStream(wire)) flows.push_back(flows_[wire]);
    const Dim& length = lengthOf(*std::ranges::find_if(wires, [&](Wire w) { return axisOf(w) >= 0; }));
    std::optional<Tap> clock;
    if (flows.empty()) clock = flows.emplace_back(count(length)).tap;

    Flow result{flows[0].pace, std::ranges::max(flows, {}, &Flow::stage).stage, true};
    for (const Flow& flow : std::span(flows).subspan(1)) result.pace = result.pace.joined(flow.pace);
    const auto keepsPace = [&](int stage) {
      const Region* region = regions_[stage].get();
      return region && same(result.pace.ready, region->draft.count) && same(length, region->length);
    };
    const bool inLatest =
        std::ranges::all_of(flows, [&](const Flow& flow) { return flow.stage < result.stage || flow.inside; });
    // A node whose operands all come from one region is at its pace without a doubt.
    const bool allInside =
        std::ranges::all_of(flows, [&](const Flow& flow) { return flow.stage == result.stage && flow.inside; });
    if (allInside || (inLatest && keepsPace(result.stage))) return result;
    const int last = sizeOf(regions_) - 1;
    if (last > result.stage && keepsPace(last)) {
      result.stage = last;
      return result;
    }
    result.stage = addStage(RegionDraft{});
    regions_.back() = std::make_unique<Region>();
    regions_.back()->draft.count = result.pace.ready;
    regions_.back()->length = length;
    if (clock) read(*regions_.back(), *clock, {Type::Int64, {time_}});
    return result;
  }

  /// The wire's value in a region, read from a queue or computed there.
  Value bring(Region& region, Wire wire) {
    const auto isThere = [&](Wire other) {
      const Node& node = graph_.producer(other);
      const auto found = region.wires.find(node.output);
      if (found != region.wires.end() && found->second[other - node.output] >= 0) return true;
      const std::optional<Value> value = readInto(region, other);
      if (value)
        region.wires.try_emplace(node.output, node.outputCount, -1).first->second[other - node.output] = value->wire;
      return value.has_value();
    };
    for (const Wire missing : graph_.ancestorsOf(wire, isThere)) copyInto(region, graph_.producer(missing));
    return valueIn(region, wire);
  }

  /// Makes the wire an input of the region, unless the region is to compute it.
  std::optional<Value> readInto(Region& region, Wire wire) {
    const Node& node = graph_.producer(wire);
    if (node.as<op::Input>() && axisOf(wire) < 0) {
      region.draft.inputs.emplace_back(static_cast<int>(std::ranges::find(controls_, wire) - controls_.begin()));
      return region.builder.input(graph_.fact(wire));
    }
    if (const auto* window = node.as<op::Window>(); window && touchesTime(node)) {
      Tap tap = tapOf(node.inputs[0]);
      tap.span = static_cast<int32_t>(window->span());
      tap.stride = static_cast<int32_t>(window->stride);
      region.builder.setOrigin(node.origin);
      return region.builder.add(*window, {read(region, tap, graph_.fact(node.inputs[0]))});
    }
    if (!isStream(wire) || flows_[wire].copied) return {};
    return read(region, tapOf(wire), graph_.fact(wire));
  }

  Value read(Region& region, const Tap& tap, Fact fact) {
    fact.dims[timeAxisOf(fact.dims)] = (time_ - 1) * tap.stride + tap.span;
    region.draft.inputs.emplace_back(tap);
    return region.builder.input(std::move(fact));
  }

  Value valueIn(Region& region, Wire wire) const {
    const Wire first = graph_.producer(wire).output;
    return {&region.builder, region.wires[first][wire - first]};
  }

  void copyInto(Region& region, const Node& node) {
    Values operands;
    for (const Wire input : node.inputs) operands.push_back(valueIn(region, input));
    region.builder.setOrigin(node.origin);
    Wires results;
    for (const Value result : region.builder.addAll(withTime(node.op, time_), operands)) results.push_back(result.wire);
    region.wires[node.output] = std::move(results);
  }

  // Queues.

  Tap tapOf(Wire wire) {
    if (!flows_[wire].tap) {
      const Flow flow = gather({wire});
      Region& region = *regions_[flow.stage];
      const Value value = bring(region, wire);
      const int queue = addQueue(graph_.fact(wire), flow.pace.ready);
      emit(region, value, queue, 1);
      flows_[wire] = {flow.pace, flow.stage, true, Tap{queue}};
    }
    return *flows_[wire].tap;
  }

  Tap orderedTapOf(Wire wire) {
    Tap tap = tapOf(wire);
    draft_.queues[draft_.queues[tap.queue].source].inOrder = true;
    return tap;
  }

  static void emit(Region& region, Value value, int queue, int64_t frames) {
    region.outputs.push_back(value);
    region.draft.outputs.push_back({queue, static_cast<int32_t>(frames)});
  }

  int addQueue(const Fact& fact, const Dim& written) {
    draft_.queues.push_back({fact, written, sizeOf(draft_.queues)});
    return sizeOf(draft_.queues) - 1;
  }

  /// Gives the wire a queue of its own, which `stage` fills.
  int enqueue(Wire wire, const Pace& pace, int stage) {
    const int queue = addQueue(graph_.fact(wire), pace.ready);
    flows_[wire] = {pace, stage, false, Tap{queue}};
    return queue;
  }

  int addStage(decltype(Draft::stages)::value_type stage) {
    draft_.stages.push_back(std::move(stage));
    regions_.emplace_back();
    return sizeOf(regions_) - 1;
  }

  const Graph& graph_;
  const Dim time_ = Dim::time();
  std::vector<bool> uniform_;
  std::vector<std::vector<const Node*>> readers_;
  std::vector<Flow> flows_;
  Wires controls_;
  std::vector<std::unique_ptr<Region>> regions_;  ///< For each stage; null unless it is a region.
  Draft draft_;
};

}  // namespace

Draft split(const Graph& graph) { return Splitter(graph).split(); }

}  // namespace pulsify
