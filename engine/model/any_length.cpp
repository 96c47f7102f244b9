#include "engine/model/any_length.h"

#include "engine/passes/bind.h"
#include "engine/passes/passes.h"
#include "engine/pulse/head.h"

namespace pulsify {
namespace {

std::shared_ptr<StreamedRun> streamOf(const Graph& graph) try {
  return std::make_shared<StreamedRun>(graph);
} catch (const Error&) {
  return nullptr;
}

}  // namespace

std::optional<AnyLength> AnyLength::between(const Frontend& file, const Axes& wanted, const std::vector<Fact>& before,
                                            const std::vector<Fact>& now) {
  AnyLength any;
  any.inputs_ = now;
  any.wanted_ = wanted;
  const Dim time = Dim::time();
  for (size_t i = 0; i < now.size(); i++)
    for (int axis = 0; axis < std::min(now[i].rank(), before[i].rank()); axis++)
      if (now[i].dims[axis] != before[i].dims[axis]) any.inputs_[i].dims[axis] = time;
  const std::optional<int64_t> length = any.lengthOf(now, wanted);
  if (!length || !any.lengthOf(before, wanted)) return {};
  try {
    Builder builder;
    Values inputs;
    for (const Fact& input : any.inputs_) inputs.push_back(builder.input(input));
    any.prepare(simplify(builder.finish(file.lower(builder, inputs, wanted))), *length);
  } catch (const Error&) {
    return any;  // It is kept though it serves no length, so that failing costs once.
  }
  return any;
}

void AnyLength::prepare(const Graph& graph, int64_t length) {
  stream_ = streamOf(graph);
  if (stream_) return;
  graph_ = optimise(graph);
  std::optional<HeadAndRest> parts = cutHead(graph);
  if (const auto stream = parts && length <= parts->longest ? streamOf(parts->head) : nullptr)
    head_ = {stream, optimise(std::move(parts->rest)), parts->longest};
}

std::optional<int64_t> AnyLength::lengthOf(const std::vector<Fact>& inputs, const Axes& wanted) const {
  std::optional<int64_t> length;
  for (size_t i = 0; i < inputs.size(); i++) {
    if (wanted != wanted_ || inputs[i].rank() != inputs_[i].rank()) return {};
    for (int axis = 0; axis < inputs[i].rank(); axis++) {
      const int64_t given = inputs[i].dims[axis].value();
      if (!length && !inputs_[i].dims[axis].isConstant()) length = given;
      if (inputs_[i].dims[axis].at(length.value_or(0)) != given) return {};
    }
  }
  return length;
}

std::optional<WholePlan> AnyLength::planFor(int64_t length, Packings* packings) const {
  if (!graph_ || length < 2) return {};
  try {
    if (head_ && length <= head_->longest && head_->stream->accepts(length))
      return WholePlan{DensePlan(bindTime(head_->rest, length), packings), head_->stream, length};
    return WholePlan{DensePlan(bindTime(*graph_, length), packings)};
  } catch (const Error&) {
    return {};
  }
}

}  // namespace pulsify
