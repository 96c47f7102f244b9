#include "engine/pulse/assemble.h"

#include <algorithm>
#include <cmath>

#include "engine/base/limits.h"
#include "engine/ops/ops.h"
#include "engine/passes/passes.h"
#include "engine/runtime/state.h"

namespace pulsify {
namespace {

/// What one block of input may put into all queues, and one run into any tensor, so as to stay in the cache.
constexpr double kBlockBytes = 1 << 20, kTensorBytes = 1 << 17;
/// With fewer frames than this in a run, weights are loaded for too little work.
constexpr double kLeastRun = 8;
/// A history this long is not worth moving when another session runs, so each session has all the room that it needs.
constexpr int64_t kLongHistoryBytes = 1 << 16;
/// How far a stream's start is followed to size its queues. One that needs more grows.
constexpr int64_t kMostSimulated = 1 << 17;

double rateOf(const Dim& count) { return count.trend().value_or(Trend{}).slope(); }

int32_t frameBytesOf(Fact fact) {
  for (const int axis : timeAxesOf(fact.dims)) fact.dims[axis] = 1;
  return static_cast<int32_t>(bytesOf(fact.type, shapeOf(fact.dims)));
}

class Assembler {
 public:
  Assembler(Draft draft, Schedule& schedule)
      : draft_(std::move(draft)),
        schedule_(schedule),
        preferences_(draft_.queues.size()),
        layouts_(draft_.queues.size()) {
    for (const QueueDraft& queue : draft_.queues) schedule.queues.push_back({frameBytesOf(queue.fact), queue.lead});
    taken_.resize(draft_.queues.size());
  }

  void assemble(std::span<const Tensor> controls, int64_t pulse) {
    for (const Tensor& control : controls) schedule_.controlOffsets.push_back(addState(control.bytes()));
    schedule_.controlOffsets.push_back(sizeOf(state_));
    chooseBlock(pulse);
    // Readers come later than writers, so their wishes for a layout are gathered backward.
    for (auto stage = draft_.stages.rbegin(); stage != draft_.stages.rend(); ++stage)
      if (auto* region = std::get_if<RegionDraft>(&*stage)) optimiseRegion(*region);
    for (auto& stage : draft_.stages)
      std::visit([&](auto& kind) { schedule_.stages.emplace_back(prepare(std::move(kind))); }, stage);
    for (Draft::Output& output : draft_.outputs) {
      const Dim read = output.pace.ready * min(max(Dim::time() - (output.pace.shortest - 1), 0), 1);
      schedule_.outputs.push_back({attach(output.tap, read), output.pace.shortest});
    }
    sizeQueues();
    schedule_.firstState = Bytes::copyOf(state_);
    schedule_.arena = Bytes(arenaBytes_);
  }

 private:
  int32_t addState(std::span<const std::byte> bytes) {
    const int32_t offset = sizeOf(state_);
    state_.resize(offset + roundUp(sizeOf(bytes), 16));
    std::ranges::copy(bytes, state_.begin() + offset);
    return offset;
  }

  int addCursor(int64_t first) {
    schedule_.firstCursors.push_back(first);
    return sizeOf(schedule_.firstCursors) - 1;
  }

  /// Makes the tap a reader of its queue. `taken` is the windows that it has read by T.
  Tap attach(Tap tap, const Dim& taken) {
    tap.cursor = addCursor(tap.skip);
    if (tap.end) tap.last = tap.end->eventually().value_or(INT64_MAX);
    schedule_.queues[tap.queue].readers.push_back(tap);
    taken_[tap.queue].push_back(taken);
    return tap;
  }

  void chooseBlock(int64_t pulse) {
    double bytes = 1, slowest = 1;
    for (int i = 0; i < sizeOf(draft_.queues); i++) {
      const double rate = rateOf(draft_.queues[i].written);
      bytes += rate * schedule_.queues[i].frameBytes;
      if (rate > 0) slowest = std::min(slowest, rate);
    }
    const double wanted = std::max({std::min(kBlockBytes / bytes, 4 * kLeastRun / slowest + 4096), kLeastRun / slowest,
                                    static_cast<double>(pulse)});
    double block = std::clamp(wanted, 1.0, std::max(16 * kBlockBytes / bytes, 1.0));
    if (const double unit = 4 / slowest; block > unit && block > static_cast<double>(pulse) + unit)
      block = std::floor(block / unit) * unit;
    schedule_.block = static_cast<int32_t>(std::ceil(block));
  }

  std::vector<Preference> preferencesIn(const RegionDraft& region) const {
    std::vector<Preference> ofOutputs;
    for (const auto& output : region.outputs) ofOutputs.push_back(preferences_[output.queue]);
    return preferencesOf(region.graph, ofOutputs);
  }

  void optimiseRegion(RegionDraft& region) {
    region.graph = optimise(std::move(region.graph));
    const std::vector<Preference> preferences = preferencesIn(region);
    for (size_t i = 0; i < region.inputs.size(); i++) {
      const Tap* tap = std::get_if<Tap>(&region.inputs[i]);
      const int source = tap ? draft_.queues[tap->queue].source : 0;
      if (tap && preferences[region.graph.inputs[i]].firm && !draft_.queues[source].inOrder)
        preferences_[source] = preferences[region.graph.inputs[i]];
    }
  }

  int32_t capacityOf(const RegionDraft& region) const {
    double largest = 1;
    for (const Node& node : region.graph.nodes())
      if (const Fact& fact = region.graph.fact(node.output); !node.isView() && timeAxisOf(fact.dims) >= 0)
        largest = std::max<double>(largest, frameBytesOf(fact));
    const double inBlock = std::ceil(rateOf(region.count) * schedule_.block) + 1;
    const double inCache = std::max(std::floor(kTensorBytes / largest / 4) * 4,
                                    std::min(kLeastRun, std::ceil(16 * kBlockBytes / largest)));
    return static_cast<int32_t>(std::min(std::max(inBlock, kLeastRun), inCache));
  }

  RegionStage prepare(RegionDraft region) {
    const Graph& graph = region.graph;
    RegionStage stage{.outputs = region.outputs, .capacity = capacityOf(region)};
    Planner planner(graph, stage.capacity, preferencesIn(region));
    for (size_t i = 0; i < region.inputs.size(); i++) {
      const Tap* tap = std::get_if<Tap>(&region.inputs[i]);
      View view = denseView(graph.fact(graph.inputs[i]));
      if (const Ints& layout = layouts_[tap ? draft_.queues[tap->queue].source : 0]; tap && !layout.empty())
        view.strides = layout;
      view = planner.external(view);
      planner.define(graph.inputs[i], view);
      if (tap) stage.inputs.push_back({attach(*tap, region.count), view.at.buffer});
      else stage.controls.push_back({schedule_.controlOffsets[std::get<int>(region.inputs[i])], view.at.buffer});
    }
    for (size_t i = 0; i < stage.outputs.size(); i++) {
      const Wire wire = graph.outputs[i];
      if (draft_.queues[stage.outputs[i].queue].inOrder)
        planner.expect(wire, planner.external(denseView(graph.fact(wire))));
      else planner.expectAnyOrder(wire);
    }
    planNodes(planner);
    for (int i = 0; i < sizeOf(stage.outputs); i++) {
      const View view = planner.deliver(i);
      stage.outputs[i].buffer = view.at.buffer;
      layouts_[stage.outputs[i].queue] = view.strides;
    }
    stage.plan = planner.finish();
    stage.stateOffset = addState(stage.plan.firstState());
    arenaBytes_ = std::max(arenaBytes_, stage.plan.arenaBytes());
    schedule_.mayFail = schedule_.mayFail || stage.plan.mayFail();
    return stage;
  }

  PadStage prepare(PadStage stage) {
    stage.input = attach(stage.input, max(draft_.queues[stage.output].written - stage.padding.before, 0));
    return stage;
  }

  SpliceStage prepare(SpliceStage stage) {
    stage.cursor = addCursor(0);
    Dim taken = draft_.queues[stage.output].written;
    for (SpliceStage::Part& part : stage.parts) {
      if (part.tap) part.tap = attach(*part.tap, min(max(taken, 0), part.length));
      if (part.length != INT64_MAX) taken = taken - part.length;
    }
    return stage;
  }

  static TailStage prepare(TailStage stage) { return stage; }
  static CountStage prepare(CountStage stage) { return stage; }

  /// The most frames of a queue that wait between pushes, and that one input frame brings.
  struct Demand {
    int64_t waiting = 0, burst = 0, written = 0;
  };

  /// Follows the start of the stream, and one period.
  std::vector<Demand> demands() const {
    Dims counts;
    for (int i = 0; i < sizeOf(draft_.queues); i++) {
      counts.push_back(draft_.queues[i].written);
      counts.insert(counts.end(), taken_[i].begin(), taken_[i].end());
    }
    const Trend trend = commonTrend(counts).value_or(Trend{kMostSimulated});
    std::vector<Demand> most(draft_.queues.size());
    for (int64_t time = 0; time <= std::min(trend.from + trend.period, kMostSimulated); time++) {
      for (int i = 0; i < sizeOf(most); i++) {
        const int64_t written = draft_.queues[i].written.at(time);
        most[i].burst = std::max(most[i].burst, written - std::exchange(most[i].written, written));
        for (size_t reader = 0; reader < taken_[i].size(); reader++) {
          const Tap& tap = schedule_.queues[i].readers[reader];
          const int64_t cursor = tap.skip + taken_[i][reader].at(time) * tap.stride;
          if (cursor + tap.span <= tap.last) most[i].waiting = std::max(most[i].waiting, written - cursor + tap.keep);
        }
      }
    }
    return most;
  }

  void sizeQueues() {
    const std::vector<Demand> most = demands();
    int64_t total = 0;
    for (int i = 0; i < sizeOf(most); i++) {
      QueueShape& queue = schedule_.queues[i];
      const int64_t waiting = std::max(most[i].waiting, queue.lead.frames);
      const auto inBlock =
          static_cast<int64_t>(std::ceil(rateOf(draft_.queues[i].written) * schedule_.block)) + most[i].burst;
      const bool isLong = waiting * queue.frameBytes > kLongHistoryBytes && waiting > inBlock - most[i].burst;
      const int64_t frames = isLong ? waiting + waiting / 2 + inBlock : 2 * waiting + inBlock;
      total += checkedMultiply(frames, std::max(queue.frameBytes, 1));
      check(total <= limits::kBytes, Code::Limit, "the stream's queues are past the limit of {} bytes", limits::kBytes);
      queue.homeFrames = static_cast<int32_t>(isLong ? frames : waiting);
      if (!isLong) queue.loan = Bytes(frames * queue.frameBytes);
    }
  }

  Draft draft_;
  Schedule& schedule_;
  // For each queue.
  std::vector<Preference> preferences_;
  std::vector<Ints> layouts_;  ///< Strides; empty if the axes are in order.
  std::vector<Dims> taken_;

  std::vector<std::byte> state_;
  int64_t arenaBytes_ = 0;
};

}  // namespace

std::shared_ptr<Schedule> assemble(Draft draft, std::span<const Tensor> controls, int64_t pulse) {
  auto schedule = std::make_shared<Schedule>();
  Assembler(std::move(draft), *schedule).assemble(controls, pulse);
  if (schedule->mayFail) schedule->undo = std::make_shared<SessionState>(*schedule);
  return schedule;
}

}  // namespace pulsify
