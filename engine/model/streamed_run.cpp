#include "engine/model/streamed_run.h"

#include <algorithm>

#include "engine/pulse/pulsify.h"

namespace pulsify {

StreamedRun::StreamedRun(const Graph& graph) {
  StreamNames names{.outputs = std::vector<std::string>(graph.outputs.size())};
  for (const Wire input : graph.inputs) {
    const Fact& fact = graph.fact(input);
    streamed_.push_back(timeAxisOf(fact.dims) >= 0);
    if (streamed_.back()) names.inputs.emplace_back();
    else names.controls.push_back({"", Tensor(fact.type, shapeOf(fact.dims))});
  }
  session_ = std::make_unique<Session>(pulsifyGraph(graph, names, 0));
  for (const Node& node : graph.nodes()) noteConditions(graph, node);
}

void StreamedRun::noteConditions(const Graph& graph, const Node& node) {
  const auto note = [&](Dims& list, const Dim& dim) {
    shortest_ = std::max(shortest_, dim.trend().value_or(Trend{}).from);
    if (list.empty() || list.back() != dim) list.push_back(dim);
  };
  Dims lengths;
  for (const Wire input : node.inputs)
    if (const int axis = timeAxisOf(graph.dims(input)); axis >= 0) lengths.push_back(graph.dims(input)[axis]);
  const int axis = timeAxisOf(graph.dims(node.output));
  if (axis >= 0) note(positive_, graph.dims(node.output)[axis]);
  if (lengths.empty()) return;
  if (const auto* pad = node.as<op::Pad>())
    note(positive_, lengths[0] - (pad->mode == PadMode::Reflect ? max(pad->before, pad->after) : 0));
  if (const auto* slice = node.as<op::Slice>(); slice && slice->axis == axis)
    note(positive_, lengths[0] - slice->start - (slice->length - 1) * slice->step);
  if (node.as<op::Reshape>()) note(zero_, volumeOf(graph.dims(node.inputs[0])) - volumeOf(graph.dims(node.output)));
  if (node.as<op::Broadcast>()) lengths.push_back(graph.dims(node.output)[axis]);
  if (const auto* concat = node.as<op::Concat>(); concat && concat->axis == axis) return;
  for (const Dim& length : lengths) note(zero_, length - lengths[0]);
}

bool StreamedRun::accepts(int64_t length) const {
  return length >= shortest_ && std::ranges::all_of(zero_, [&](const Dim& dim) { return dim.at(length) == 0; }) &&
         std::ranges::all_of(positive_, [&](const Dim& dim) { return dim.at(length) > 0; });
}

std::span<const Tensor> StreamedRun::run(std::span<const Tensor> inputs, int64_t length) {
  session_->reset();
  std::vector<const std::byte*> streams;
  for (int i = 0; i < sizeOf(inputs); i++) {
    if (streamed_[i]) streams.push_back(inputs[i].bytes().data());
    else session_->set(i - sizeOf(streams), inputs[i].bytes().data());
  }
  session_->write(streams, static_cast<int>(length), Packing::Model);
  session_->flush();
  results_.clear();
  for (const StreamPort& port : session_->stream().outputs) {
    const int output = sizeOf(results_), frames = session_->ready(output);
    Ints shape = port.dims;
    shape[port.axis] = frames;
    const std::span<std::byte> bytes = results_.emplace_back(port.type, shape).bytes();
    std::copy_n(session_->read(output, frames, Packing::Model), bytes.size(), bytes.data());
  }
  return results_;
}

}  // namespace pulsify
