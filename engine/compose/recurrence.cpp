#include "engine/compose/recurrence.h"

#include <algorithm>

#include "engine/compose/arithmetic.h"
#include "engine/compose/shape.h"

namespace pulsify {
namespace {

Values joined(Values a, const Values& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

}  // namespace

Carried scan(const Carried& first, const std::function<Carried(Builder&, const Carried&)>& body) {
  invariant(!first.sequences.empty(), "a scan has a sequence");
  const Values operands = joined(first.states, first.sequences);
  Builder& outer = operands[0].builder->current();
  Builder inner(outer);
  Carried turn;
  for (const Value state : first.states) turn.states.push_back(inner.input(state.fact()));
  for (const Value sequence : first.sequences) {
    sequence.axis(0);
    turn.sequences.push_back(inner.input({sequence.type(), Dims(sequence.dims().begin() + 1, sequence.dims().end())}));
  }
  const Carried next = body(inner, turn);
  check(next.states.size() == first.states.size(), Code::InvalidModel, "a loop takes {} states and gives {}",
        first.states.size(), next.states.size());
  for (size_t i = 0; i < next.states.size(); i++) {
    const Fact &before = first.states[i].fact(), &after = next.states[i].fact();
    check(before.type == after.type && std::ranges::equal(before.dims, after.dims, agree), Code::InvalidInput,
          "a state goes into a step as {} and comes out as {}", before, after);
  }
  if (next.states.empty() && next.sequences.empty()) return {};

  const op::Carry carry{std::make_shared<const Graph>(inner.finish(joined(next.states, next.sequences))),
                        sizeOf(first.states), sizeOf(first.sequences)};
  const Values results = outer.addAll(carry, joined(operands, inner.captured()));
  return {{results.begin(), results.begin() + carry.states}, {results.begin() + carry.states, results.end()}};
}

Carried recur(const RecurrentLayer& layer, Value x, const Values& states) {
  const Value recurrent = layer.recurrentWeights;
  check(recurrent.rank() == 3 && x.rank() == 3, Code::InvalidInput, "weights {} and input {} must have three axes",
        recurrent.dims(), x.dims());
  const int64_t directions = recurrent.extent(0), hidden = recurrent.extent(2), width = gatesOf(layer.cell) * hidden;
  const auto has = [](Value value, const Dims& dims) { return value.fact() == Fact{Type::Float32, dims}; };
  check(directions >= 1 && directions <= 2 && hidden > 0 && has(recurrent, {directions, width, hidden}) &&
            has(layer.inputBias, {directions, width}) && has(layer.recurrentBias, {directions, width}),
        Code::InvalidModel, "recurrent weights {} and biases {} do not fit together", recurrent.fact(),
        layer.inputBias.fact());
  check(has(layer.inputWeights, {directions, width, x.dim(2)}), Code::InvalidInput,
        "weights {} do not fit the input {}", layer.inputWeights.fact(), x.fact());
  invariant(recurrent.constant() && layer.recurrentBias.constant(), "a fused layer has constant weights");
  invariant(sizeOf(states) == (layer.cell == Cell::Gru ? 1 : 2), "a layer gets its cell's states");
  for (const Value state : states)
    check(state.type() == Type::Float32, Code::InvalidModel, "a state is {}", state.type());

  // Only the bias inside a GRU's reset gate has to wait for the state.
  const int64_t early = layer.cell == Cell::Gru ? width - hidden : width;
  const Value bias = layer.inputBias + pad(slice(layer.recurrentBias, 1, 0, early), 1, 0, width - early);
  const Value weights = unsqueeze(transpose(layer.inputWeights, {0, 2, 1}), {1});
  const Value gates = squeeze(contract(unsqueeze(x, {1, 4}), weights, {3}), {3}) + unsqueeze(bias, {1});
  const Values operands{gates, recurrent, slice(layer.recurrentBias, 1, width - hidden, width)};
  const Values results = x.builder->addAll(op::Recur{layer.cell, layer.backward}, joined(operands, states));
  return {{results.begin() + 1, results.end()}, {results[0]}};
}

}  // namespace pulsify
