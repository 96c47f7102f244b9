// Buffers, copies and steps. placement.cpp has the rest of the Planner.
#include "engine/plan/planner.h"

#include <algorithm>

#include "engine/base/limits.h"
#include "engine/kernels/copy.h"

namespace pulsify {
namespace {

int64_t bytesAt(const Fact& fact, int32_t frames) {
  Ints shape;
  for (const Dim& dim : fact.dims) shape.push_back(dim.at(frames));
  return bytesOf(fact.type, shape);
}

void copyNow(std::byte* to, const View& layout, std::byte* from, const View& source) {
  if (layout.isEmpty()) return;
  kernels::Nest nest = nestOver(layout.order(), {layout, source});
  const kernels::Kernel kernel = kernels::prepareCopy(bytesOf(layout.type), nest);
  kernel(nest, {to, from + source.at.offset}, 1);
}

}  // namespace

Planner::Planner(const Graph& graph, int32_t capacity, std::vector<Preference> preferences, Packings* packings)
    : graph_(graph),
      capacity_(capacity),
      preferences_(std::move(preferences)),
      packings_(packings),
      readers_(graph.readers()),
      wires_(graph.wireCount()),
      buffers_(Plan::kState + 1) {}

View Planner::inNewBuffer(View layout, Buffer buffer) {
  layout.at = {sizeOf(buffers_), 0};
  buffers_.push_back(std::move(buffer));
  return layout;
}

View Planner::scratch(const Fact& fact, const Order& order) {
  const Lifetime lifetime{bytesAt(fact, capacity_)};
  return inNewBuffer(denseView(fact, order), {.scratch = lifetime});
}

View Planner::constant(const Tensor& value) {
  return inNewBuffer(denseView({value.type(), dimsOf(value.shape())}), {.constant = value});
}

View Planner::external(View layout) { return inNewBuffer(std::move(layout), {}); }

View Planner::carried(const View& first, const Order& order, bool lasting) {
  const Fact fact{first.type, first.dims};
  if (!lasting || first.isEmpty()) {
    View view = scratch(fact, order);
    copy(view, first);
    return view;
  }
  invariant(isConstant(first), "a stream's first state is constant");
  const Tensor value = contents(first, order);
  std::vector<std::byte>& state = plan_.firstState_;
  View view = denseView(fact, order);
  view.at = {Plan::kState, sizeOf(state)};
  check(sizeOf(state) <= limits::kBytes, Code::Limit, "the state is past the limit of {} bytes", limits::kBytes);
  state.resize(state.size() + roundUp(sizeOf(value.bytes()), 16));
  std::ranges::copy(value.bytes(), state.begin() + view.at.offset);
  return view;
}

Tensor Planner::contents(const View& view, const Order& order) const {
  Tensor value(view.type, shapeOf(permuted(view.dims, order)));
  copyNow(value.bytes().data(), denseView({view.type, view.dims}, order),
          buffers_[view.at.buffer].constant->bytes().data(), view);
  return value;
}

std::shared_ptr<const void> Planner::packedAny(const std::vector<View>& sources, Ints how,
                                               const std::function<std::shared_ptr<const void>()>& pack) {
  if (!packings_) return pack();
  std::vector<Tensor> tensors;
  for (const View& view : sources) {
    tensors.push_back(*buffers_[view.at.buffer].constant);
    how.push_back(view.at.offset);
    for (int axis = 0; axis < view.rank(); axis++) how.insert(how.end(), {view.dims[axis].value(), view.strides[axis]});
  }
  return packings_->find(std::move(tensors), std::move(how), pack);
}

View Planner::arranged(const View& view, const Order& order) {
  const Fact fact{view.type, view.dims};
  View layout = denseView(fact, order);
  layout.at = view.at;
  if (layout.sameElements(view)) return layout;
  if (isConstant(view) && timeAxisOf(view.dims) < 0) return inNewBuffer(layout, {.constant = contents(view, order)});
  layout = scratch(fact, order);
  copy(layout, view);
  return layout;
}

void Planner::copy(const View& to, const View& from) {
  if (to.isEmpty() || to.sameElements(from)) return;
  kernels::Nest nest = nestOver(to.order(), {to, from});
  const kernels::Kernel kernel = kernels::prepareCopy(bytesOf(to.type), nest);
  emit("copy", std::array{to, from}, kernel, std::move(nest));
}

Step& Planner::emit(const char* kernel, std::span<const View> operands, std::function<void(const Call&)> run) {
  Step step{.run = std::move(run), .kernel = kernel, .origin = origin_};
  for (int i = 0; i < sizeOf(operands); i++) {
    Buffer& buffer = buffers_[operands[i].at.buffer];
    if (buffer.scratch) {
      buffer.scratch->last = sizeOf(plan_.steps_);
      if (!buffer.used) {
        buffer.scratch->first = buffer.scratch->last;
        lifetimes_.push_back(&*buffer.scratch);
      }
    }
    buffer.used = true;
    if (i < kernels::kOperands)
      (buffer.scratch || buffer.constant ? plan_.ownUses_ : plan_.boundUses_)
          .push_back({sizeOf(plan_.steps_), i, operands[i].at});
  }
  return plan_.steps_.emplace_back(std::move(step));
}

Step& Planner::emit(const char* kernel, std::initializer_list<View> operands, std::function<void(const Call&)> run) {
  return emit(kernel, std::span(operands.begin(), operands.size()), std::move(run));
}

void Planner::emit(const char* name, std::span<const View> operands, kernels::Kernel kernel, kernels::Nest nest) {
  Step& step = emit(name, operands, {});
  step.direct = kernel;
  step.nest = std::move(nest);
}

Plan Planner::finish() {
  plan_.arenaBytes_ = packArena(lifetimes_);
  check(plan_.arenaBytes_ <= limits::kBytes, Code::Limit, "a run needs {} bytes of scratch memory, and the limit is {}",
        plan_.arenaBytes_, limits::kBytes);
  check(plan_.multiplies() * capacity_ <= limits::kMultiplies, Code::Limit,
        "a run needs {} multiplications, and the limit is {}", plan_.multiplies() * capacity_, limits::kMultiplies);
  plan_.buffers_.resize(buffers_.size());
  for (int i = 0; i < sizeOf(buffers_); i++) {
    const Buffer& buffer = buffers_[i];
    if (!buffer.used) continue;
    if (buffer.scratch) plan_.scratch_.push_back({i, static_cast<int32_t>(buffer.scratch->offset)});
    if (buffer.constant) plan_.bind(i, plan_.constants_.emplace_back(*buffer.constant).bytes().data());
  }
  return std::move(plan_);
}

}  // namespace pulsify
