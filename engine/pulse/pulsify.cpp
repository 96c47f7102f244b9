#include "engine/pulse/pulsify.h"

#include <cmath>
#include <numeric>

#include "engine/base/limits.h"
#include "engine/pulse/assemble.h"
#include "engine/pulse/refusals.h"
#include "engine/pulse/separate.h"
#include "engine/runtime/state.h"

namespace pulsify {
namespace {

StreamPort portOf(const std::string& name, Fact fact) {
  StreamPort port{name, fact.type, timeAxisOf(fact.dims)};
  fact.dims[port.axis] = 1;
  port.dims = shapeOf(fact.dims);
  port.frameBytes = static_cast<int32_t>(bytesOf(port.type, port.dims));
  port.dims[port.axis] = -1;
  return port;
}

void describePace(StreamPort& port, const Pace& pace) {
  const std::optional<Trend> trend = pace.ready.trend();
  check(trend && trend->step > 0, Code::Limit, "the frames of '{}' follow no pattern within {} input frames", port.name,
        limits::kPeriod);
  const int64_t common = std::gcd(trend->period, trend->step);
  port.rateIn = trend->period / common;
  port.rateOut = trend->step / common;
  // Frame ready(T) is the first that T input frames leave open. It comes with T + 1 at the soonest, and the frame that
  // waits longest is one that does. In units of 1 / rateOut, this is all in integers.
  int64_t longest = INT64_MIN;
  for (int64_t time = trend->from; time < trend->from + trend->period; time++)
    longest = std::max(longest, time * port.rateOut - pace.ready.at(time) * port.rateIn);
  port.latency = static_cast<double>(longest) / static_cast<double>(port.rateOut);
  port.receptiveField = std::floor(pace.latest - pace.earliest + 1e-6) + 1;
}

}  // namespace

std::shared_ptr<Stream> pulsifyGraph(const Graph& graph, const StreamNames& names, int64_t pulse) {
  checkStreams(graph, names.outputs);
  Draft draft = split(separateTime(graph));

  auto stream = std::make_shared<Stream>();
  for (size_t i = 0; i < names.inputs.size(); i++)
    stream->inputs.push_back(portOf(names.inputs[i], draft.queues[i].fact));
  for (size_t i = 0; i < names.outputs.size(); i++)
    describePace(stream->outputs.emplace_back(portOf(names.outputs[i], graph.fact(graph.outputs[i]))),
                 draft.outputs[i].pace);
  stream->controls = names.controls;
  std::vector<Tensor> firstValues;
  for (const Control& control : names.controls) firstValues.push_back(control.first);
  stream->schedule = assemble(std::move(draft), firstValues, pulse);
  stream->stateBytes = SessionState::bytesOf(*stream->schedule);
  return stream;
}

}  // namespace pulsify
