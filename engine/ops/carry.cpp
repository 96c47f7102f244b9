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

/// A wire of the body that is a state's next value, or a part of that, and its place in the outer plan.
struct Piece {
  int state;
  Wire wire;
  View place;
};

/// Exporters stack the states of all layers into one tensor. Its pieces can go to their places without that copy.
std::vector<Piece> piecesOf(const Graph& body, std::span<const View> states) {
  const auto readers = body.readers();
  std::vector<Piece> open, pieces;
  for (int i = 0; i < sizeOf(states); i++) open.push_back({i, body.outputs[i], states[i]});
  while (!open.empty()) {
    const auto [state, wire, place] = open.back();
    open.pop_back();
    if (place.isEmpty()) continue;
    const Node& node = body.producer(wire);
    const bool isSole = readers[wire].size() == 1 && timeAxisOf(place.dims) < 0;
    const auto* concat = node.as<op::Concat>();
    const auto* transpose = node.as<op::Transpose>();
    const auto reshaped = isSole && node.as<op::Reshape>() ? place.reshaped(body.dims(node.inputs[0])) : std::nullopt;
    if (reshaped) {
      open.push_back({state, node.inputs[0], *reshaped});
    } else if (isSole && transpose) {
      open.push_back({state, node.inputs[0], place.transposed(inverseOf(transpose->order))});
    } else if (isSole && concat && !place.isContiguous(concat->axis)) {
      for (int64_t start = 0; const Wire part : node.inputs) {
        open.push_back({state, part, place.sliced(concat->axis, start, body.dims(part)[concat->axis])});
        start += body.dims(part)[concat->axis].value();
      }
    } else {
      pieces.push_back({state, wire, place});
    }
  }
  return pieces;
}

/// The body, with its sequences and then the pieces as outputs.
Graph withPieces(const op::Carry& op, std::span<const Piece> pieces) {
  Graph graph = *op.body;
  graph.outputs.erase(graph.outputs.begin(), graph.outputs.begin() + op.states);
  for (const Piece& piece : pieces) graph.outputs.push_back(piece.wire);
  return std::move(graph).pruned();
}

/// Overwrites the states, once the body has read them for the last time.
void handOn(Planner& planner, std::span<const View> states, std::span<const View> places, std::span<const Wire> wires) {
  std::vector<View> next;
  for (size_t i = 0; i < wires.size(); i++) {
    next.push_back(planner.view(wires[i]));
    planner.setOrigin(planner.graph().producer(wires[i]).origin);
    const auto holdsIt = [&](const View& state) { return state.at.buffer == next[i].at.buffer; };
    if (places[i].sameElements(next[i]) || std::ranges::none_of(states, holdsIt)) continue;
    const View aside = planner.scratch({next[i].type, next[i].dims}, places[i].order());
    planner.copy(aside, std::exchange(next[i], aside));
  }
  for (size_t i = 0; i < next.size(); i++) {
    planner.setOrigin(planner.graph().producer(wires[i]).origin);
    // State that decays in silence would stay subnormal, which is many times slower on many processors.
    const bool flushes = next[i].type == Type::Float32 && !places[i].sameElements(next[i]);
    if (flushes) emitMap(planner, Function::Flush, places[i], {next[i]});
    else planner.copy(places[i], next[i]);
  }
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
  const Dim turns = site.operand(op.states).dims[0];
  const std::vector<Preference> preferences = preferencesOf(*op.body);
  std::vector<View> outerStates;
  for (int i = 0; i < op.states; i++) {
    const Wire input = op.body->inputs[i];
    outerStates.push_back(
        outer.carried(site.operand(i), stateOrder(op.body->fact(input), preferences[input]), !turns.isConstant()));
    site.define(outerStates[i], i);
  }
  const std::vector<Piece> pieces = piecesOf(*op.body, outerStates);
  const Graph graph = withPieces(op, pieces);
  BodyPlanner body(graph, turns.isConstant() ? outer.capacity() : 1, outer.packings());

  std::vector<View> states, places;
  for (int i = 0; i < sizeOf(graph.inputs); i++) {
    const View view =
        body.bind(i < op.states ? outerStates[i] : site.operand(i), i >= op.states && i < op.states + op.sequences);
    body.planner.define(graph.inputs[i], view);
    if (i < op.states) states.push_back(view);
  }
  const int sequences = sizeOf(graph.outputs) - sizeOf(pieces);
  for (int i = 0; i < sequences; i++) {
    const Order order = axesBetween(0, site.result(op.states + i).rank());
    body.planner.expect(graph.outputs[i], body.bind(outer.place(site.node.output + op.states + i, order), true));
  }

  planNodes(body.planner);
  for (int i = 0; i < sequences; i++) body.planner.deliver(i);
  for (const Piece& piece : pieces) {
    places.emplace_back(piece.place).at = {states[piece.state].at.buffer,
                                           piece.place.at.offset - outerStates[piece.state].at.offset};
  }
  handOn(body.planner, states, places, std::span(graph.outputs).subspan(sequences));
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
