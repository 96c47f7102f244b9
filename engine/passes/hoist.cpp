#include "engine/passes/hoist.h"

#include <algorithm>

#include "engine/compose/recurrence.h"
#include "engine/passes/lift.h"
#include "engine/passes/rewrite.h"

namespace pulsify {
namespace {

/// Elements that a value may have for all turns together. A loop may be there just to keep that small.
constexpr double kMostElements = 1 << 24;

/// For each wire of the body, whether it is computed outside. A stream has `turns` of T, but runs in small blocks.
std::vector<bool> findHoisted(const op::Carry& carry, const Dim& turns) {
  const Graph& body = *carry.body;
  std::vector<bool> isFree(body.wireCount()), isLayer(body.wireCount());
  for (int i = carry.states; i < sizeOf(body.inputs); i++) isFree[body.inputs[i]] = true;
  Wires layers;
  for (const Node& node : body.nodes()) {
    if (node.as<op::Input>() || node.as<op::Symbolic>() || node.as<op::Position>()) continue;
    if (node.as<op::Recur>() || node.as<op::Carry>() || node.as<op::Call>()) continue;
    const Dim volume = volumeOf(body.dims(node.output));
    const bool fits = volume.isConstant() && (node.isView() || volume.most() * turns.at(1) <= kMostElements);
    isFree[node.output] = body.constant(node.output) ||
                          (fits && std::ranges::all_of(node.inputs, [&](Wire wire) { return isFree[wire]; }));
    if (!isFree[node.output]) continue;
    // What follows a product goes with it, so that it can absorb its bias and activation.
    const bool follows = std::ranges::any_of(node.inputs, [&](Wire wire) { return isLayer[wire]; });
    isLayer[node.output] = follows || node.as<op::Contract>();
    if (isLayer[node.output] && !node.isView()) layers.push_back(node.output);
  }
  return layers.empty() ? std::vector<bool>() : body.neededBy(layers);
}

/// A Carry whose body is being parted in two.
class Hoister {
 public:
  Hoister(const op::Carry& carry, const Values& operands, std::vector<bool> hoisted)
      : carry_(carry), body_(*carry.body), operands_(operands), outside_(std::move(hoisted)) {}

  Values run() {
    for (int i = carry_.states; i < sizeOf(operands_); i++) {
      values_[body_.inputs[i]] = operands_[i];
      outside_[body_.inputs[i]] = true;
      hasTurns_[body_.inputs[i]] = i < carry_.states + carry_.sequences;
    }
    forEachNode(true, [&](const Node& node) { return addOutside(node); });

    const Wires crossing = findCrossing();
    const Carried first{{operands_.begin(), operands_.begin() + carry_.states}, permuted(values_, crossing)};
    Carried last = scan(first, [&](Builder& inner, const Carried& turn) {
      for (int i = 0; i < carry_.states; i++) values_[body_.inputs[i]] = turn.states[i];
      for (int i = 0; i < sizeOf(crossing); i++) values_[crossing[i]] = turn.sequences[i];
      forEachNode(false, [&](const Node& node) { return inner.addAll(node.op, permuted(values_, node.inputs)); });
      const Values results = permuted(values_, body_.outputs);
      return Carried{{results.begin(), results.begin() + carry_.states},
                     {results.begin() + carry_.states, results.end()}};
    });
    last.states.append_range(last.sequences);
    return last.states;
  }

 private:
  void forEachNode(bool outside, const std::function<Values(const Node&)>& add) {
    for (const Node& node : body_.nodes())
      if (outside_[node.output] == outside && !node.as<op::Input>())
        buildAs(*operands_[0].builder, node.origin, [&] { std::ranges::copy(add(node), &values_[node.output]); });
  }

  Values addOutside(const Node& node) {
    std::vector<bool> hasAxis;
    for (const Wire wire : node.inputs) hasAxis.push_back(hasTurns_[wire]);
    hasTurns_[node.output] = std::ranges::contains(hasAxis, true);
    const Values operands = permuted(values_, node.inputs);
    return hasTurns_[node.output] ? withLeadingAxis(node.op, operands, hasAxis)
                                  : operands_[0].builder->addAll(node.op, operands);
  }

  /// The sequences that what is left of the body reads. If it reads none, one stays to count the turns.
  Wires findCrossing() const {
    const auto readers = body_.readers();
    const auto isInside = [&](const Node* reader) { return !reader || !outside_[reader->output]; };
    Wires crossing;
    for (Wire wire = 0; wire < body_.wireCount(); wire++)
      if (hasTurns_[wire] && std::ranges::any_of(readers[wire], isInside)) crossing.push_back(wire);
    if (crossing.empty()) crossing.push_back(body_.inputs[carry_.states]);
    return crossing;
  }

  const op::Carry& carry_;
  const Graph& body_;
  const Values& operands_;
  std::vector<bool> outside_;
  std::vector<bool> hasTurns_ = std::vector<bool>(body_.wireCount());
  Values values_ = Values(body_.wireCount());
};

}  // namespace

Graph hoistProducts(const Graph& graph) {
  if (std::ranges::none_of(graph.nodes(), [](const Node& node) { return node.as<op::Carry>(); })) return graph;
  return rebuild(graph, [](const Rewriter& rewriter, const Node& node) {
    const auto* carry = node.as<op::Carry>();
    const Values operands = rewriter.operandsOf(node);
    std::vector<bool> hoisted = carry ? findHoisted(*carry, operands[carry->states].dim(0)) : std::vector<bool>();
    return hoisted.empty() ? rewriter.copy(node, node.op) : Hoister(*carry, operands, std::move(hoisted)).run();
  });
}

}  // namespace pulsify
