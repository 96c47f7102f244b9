// Carry: a plan of its own for the body, run once a turn with its buffers bound further along each sequence.
#include <algorithm>

#include "engine/base/limits.h"
#include "engine/ops/rules.h"

namespace pulsify::rules {
namespace {

/// A buffer of the body, and where it lies in the outer plan at each turn.
struct Binding {
  int buffer;
  Location first;
  int32_t stride;
};

/// Plans a Carry's body against views of the outer plan.
class BodyPlanner {
 public:
  BodyPlanner(const Graph& body, int32_t capacity, Packings* packings)
      : planner(body, capacity, preferencesOf(body), packings) {}

  /// The body's view of an outer one. The first axis of a sequence is what the turns run along.
  View bind(const View& outer, bool isSequence) {
    View inner = planner.external(isSequence ? outer.without(0) : outer);
    bindings.push_back({inner.at.buffer, outer.at, isSequence ? static_cast<int32_t>(outer.strides[0]) : 0});
    touched.push_back(outer);
    return inner;
  }

  Planner planner;
  std::vector<Binding> bindings;
  std::vector<View> touched;
};

/// State is the engine's own, so it lies as the body's kernels like it, whatever the model's layout.
Order stateOrder(const Fact& fact, Preference preference) {
  const Order order = axesBetween(0, fact.rank());
  return preference.axis < 0 ? order : withInnermost(order, preference.axis);
}

/// State that decays in silence would stay subnormal, which is many times slower on many processors.
void handOn(Planner& planner, const View& state, const View& next) {
  if (state.type == Type::Float32 && !state.isEmpty()) emitMap(planner, Function::Flush, state, {next});
  else planner.copy(state, next);
}

}  // namespace

std::vector<Fact> infer(const op::Carry& op, Operands in) {
  Dim turns = in[op.states].dims[0];
  for (int i = op.states + 1; i < op.states + op.sequences; i++)
    turns = commonDim(turns, in[i].dims[0], in[op.states].dims, in[i].dims);
  check(!turns.isConstant() || turns.value() <= limits::kTurns, Code::Limit, "a loop has {} turns, and the limit is {}",
        turns, limits::kTurns);
  std::vector<Fact> facts;
  for (const Wire output : op.body->outputs) {
    Fact& fact = facts.emplace_back(op.body->fact(output));
    if (sizeOf(facts) > op.states) fact.dims.insert(fact.dims.begin(), turns);
  }
  return facts;
}

void prepare(const op::Carry& op, Site site) {
  Planner& outer = site.planner;
  const Graph& graph = *op.body;
  const Dim turns = site.operand(op.states).dims[0];
  BodyPlanner body(graph, turns.isConstant() ? outer.capacity() : 1, outer.packings());

  for (int i = 0; i < sizeOf(graph.inputs); i++) {
    View view = site.operand(i);
    if (i < op.states) {
      const Fact& fact = graph.fact(graph.inputs[i]);
      const Order order = stateOrder(fact, body.planner.preference(graph.inputs[i]));
      view = outer.carried(view, order, !turns.isConstant());
      site.define(view, i);
      // The next state is put together aside, since the body may read any part of this one until it ends.
      body.planner.expect(graph.outputs[i], body.planner.scratch(fact, order));
    }
    body.planner.define(graph.inputs[i], body.bind(view, i >= op.states && i < op.states + op.sequences));
  }
  std::vector<View> states;
  for (int i = 0; i < op.states; i++) states.push_back(body.planner.view(graph.inputs[i]));
  for (int i = op.states; i < sizeOf(graph.outputs); i++)
    body.planner.expect(graph.outputs[i],
                        body.bind(outer.place(site.node.output + i, axesBetween(0, site.result(i).rank())), true));

  planNodes(body.planner);
  std::vector<View> next;
  for (int i = 0; i < sizeOf(graph.outputs); i++) {
    const View& view = body.planner.view(graph.outputs[i]);
    const auto holdsIt = [&](const View& state) { return state.at.buffer == view.at.buffer; };
    next.push_back(i < op.states && std::ranges::none_of(states, holdsIt) ? view : body.planner.deliver(i));
  }
  for (int i = 0; i < op.states; i++) handOn(body.planner, states[i], next[i]);
  const auto plan = std::make_shared<Plan>(body.planner.finish());
  if (plan->mayFail()) outer.noteMayFail();

  body.touched.insert(body.touched.begin(), outer.scratch({Type::Uint8, {plan->arenaBytes()}}, {0}));
  const kernels::Loop loop = nestOver({0}, {site.operand(op.states)})[0];
  Step& step = outer.emit("carry", body.touched, [plan, loop, bindings = body.bindings](const Call& call) {
    for (int32_t turn = 0, count = loop.length(call.frames); turn < count; turn++) {
      for (const Binding& b : bindings)
        plan->bind(b.buffer, call.address(b.first) + static_cast<ptrdiff_t>(turn) * b.stride);
      plan->run(call.operands[0], loop.perFrame ? 1 : call.frames);
    }
  });
  step.origin = site.node.origin;
  step.multiplies = plan->multiplies() * loop.length(1);
  step.body = plan;
}

}  // namespace pulsify::rules
