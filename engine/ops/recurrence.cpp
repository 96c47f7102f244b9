// Accumulate and Recur. Along time their state is the session's; along any other axis it starts anew in each run.
#include "engine/kernels/recurrent.h"
#include "engine/kernels/reduce.h"
#include "engine/ops/rules.h"

namespace pulsify::rules {
namespace {

constexpr int kFirstState = 3;

}  // namespace

Fact infer(const op::Accumulate& /*op*/, Operands in) { return in[0]; }

void prepare(const op::Accumulate& op, Site site) {
  const View operand = site.operand(0), result = site.place(operand.order());
  Dims dims = operand.dims;
  dims[op.axis] = 1;
  const Tensor zero(isFloat(operand.type) ? Type::Float64 : Type::Int64, Ints(dims.size(), 1));
  const View sums =
      site.planner
          .carried(site.planner.constant(zero).broadcast(dims), operand.order(), !operand.dims[op.axis].isConstant())
          .broadcast(operand.dims);
  Axes lanes = operand.order();
  std::erase(lanes, op.axis);
  const kernels::Accumulating job{operand.type, op.decay, nestOver({op.axis}, {result, operand})[0],
                                  nestOver(lanes, {result, operand, sums})};
  site.planner.emit("accumulate", {result, operand, sums},
                    [job](const Call& call) { accumulate(job, call.operands, call.frames); });
}

std::vector<Fact> infer(const op::Recur& /*op*/, Operands in) {
  Dims dims = in[0].dims;
  dims[3] = in[1].dims[2];
  const Dims state(dims.begin() + 1, dims.end());
  std::vector<Fact> facts{{Type::Float32, dims}};
  for (int i = kFirstState; i < in.size(); i++) {
    check(in[i].rank() == 3, Code::InvalidInput, "a first state has dims {}, and needs {}", in[i].dims, state);
    for (int axis = 0; axis < 3; axis++) commonDim(in[i].dims[axis], state[axis], in[i].dims, state);
    facts.push_back({Type::Float32, state});
  }
  return facts;
}

void prepare(const op::Recur& op, Site site) {
  Planner& planner = site.planner;
  View gates = site.operand(0);
  const Order order = withInnermost(gates.order(), 3);
  if (!gates.isContiguous(3)) gates = planner.arranged(gates, order);
  std::vector<View> views{site.place(order), gates};
  for (int i = kFirstState; i < sizeOf(site.node.inputs); i++) {
    const View state = planner.carried(site.operand(i), {0, 1, 2}, !gates.dims[0].isConstant());
    site.define(state, 1 + i - kFirstState);
    views.push_back(state.repeated(gates.dims[0], 0));
  }
  if (views[0].isEmpty()) return;

  const auto hidden = static_cast<int>(views[0].dims[3].value());
  const auto packed = planner.packed<kernels::PackedWeights>({site.operand(1), site.operand(2)}, {}, [&] {
    const Tensor weights = planner.contents(site.operand(1), {0, 1, 2}),
                 bias = planner.contents(site.operand(2), {0, 1});
    return kernels::packRecurrent(op.cell, static_cast<int>(weights.shape()[0]), hidden, weights.as<float>(),
                                  bias.as<float>());
  });
  const auto loop = [&](int axis) { return nestOver({axis}, views)[0]; };
  const kernels::PackedRecurrence job({op.cell, hidden, loop(0), loop(1), loop(2), op.backward}, *packed);
  views.push_back(planner.scratch({Type::Uint8, {job.scratchBytes()}}, {0}));
  const auto run = [job, scratch = views.back().at](const Call& call) {
    recur(job, call.operands, call.frames, call.address(scratch));
  };
  planner.emit("recurrent", views, run).multiplies = static_cast<double>(volumeOf(gates.dims).at(1)) * hidden;
}

}  // namespace pulsify::rules
