#include "engine/import/tensorflow/frontend.h"

#include "engine/compose/recurrence.h"
#include "engine/import/protobuf.h"
#include "engine/import/signal/series.h"
#include "engine/import/structure.h"
#include "engine/import/tensorflow/link.h"
#include "engine/import/tensorflow/loop.h"
#include "engine/import/tensorflow/operation.h"

namespace pulsify::tensorflow {
namespace {

using Kind = Item::Kind;
using enum Loop::Role;

/// The outputs of each node, in one lowering. A node in a branch that was not taken has none.
class Lowering {
 public:
  Lowering(const File& file, Builder& builder) : file_(file), builder_(builder), outputs_(file.nodes.size()) {}

  void set(int node, const Item& item) { outputs_[node].assign(1, item); }

  Item operator[](Edge edge) const {
    const Items& items = outputs_[edge.node];
    if (items.empty()) return {};
    check(edge.port < sizeOf(items), Code::Unsupported, "output {} of '{}' is not available", edge.port,
          file_.nodes[edge.node].name);
    return items[edge.port];
  }

  void lower(const Axes& order) {
    for (const int index : order) {
      const FileNode& node = file_.nodes[index];
      buildAs(builder_, std::make_shared<Origin>(node.origin()), [&] { outputs_[index] = lowered(node); });
    }
  }

 private:
  Items lowered(const FileNode& node) {
    Operation op{builder_, node};
    for (const int guard : node.guards) {
      if (outputs_[guard].empty()) return {};
    }
    for (const Edge input : node.inputs) {
      op.inputs.push_back((*this)[input]);
      if (op.inputs.back().kind == Kind::Dead && !node.is("Merge")) return {};
    }
    if (node.loop) return lowered(*node.loop, op);
    check(node.known, Code::Unsupported, "the operator is not supported, and the inputs choose the branch that has it");
    const Value result = loweringOf(op).lower(op);
    if (result.builder) op.give(result);
    return std::move(op.outputs);
  }

  Dim turnsOf(const Loop& loop, const Operation& op) const {
    std::optional<Dim> turns;
    bool counted = loop.counted;
    for (const Loop::Bound& bound : loop.bounds) counted &= !file_.nodes[bound.limit.node].varies;
    check(counted, Code::Unsupported, "only a loop that counts up by 1 to a fixed limit is supported");
    for (const Loop::Bound& bound : loop.bounds) {
      const Dim left = elementsOf(reshape((*this)[bound.limit].as() - op[bound.counter], {1}))[0];
      turns = turns ? min(*turns, left) : left;
    }
    // dynamic_rnn clamps its limit in ways that change nothing, but that would hide that a stream is read whole.
    for (const Loop::Read& read : loop.reads) {
      if (agree(*turns, op.inputs[read.array].size)) return op.inputs[read.array].size;
    }
    return max(*turns, 0);
  }

  /// The states, and as sequences the counters and then the elements that are read.
  Carried firstOf(const Loop& loop, const Operation& op, const Dim& turns) const {
    Carried first;
    const Value turn = position(builder_, turns);
    for (int i = 0; i < op.inputCount(); i++) {
      if (loop.variables[i].role == State) first.states.push_back(op[i]);
      if (loop.variables[i].role == Counter) first.sequences.push_back(cast(turn, op[i].type()) + op.ranked(i, 0));
    }
    for (const Loop::Read& read : loop.reads) {
      const Value array = op.inputs[read.array].as(Kind::Array);
      const Dim start = op.dimsAt(read.counter, 1)[0];
      first.sequences.push_back(slice(array, 0, start, start + turns));
      check(start.least() >= 0 && agree(first.sequences.back().dim(0), turns), Code::InvalidInput,
            "it reads {} elements from index {} of an array of {}", turns, start, array.dim(0));
    }
    return first;
  }

  Carried lowerTurn(const Loop& loop, const Carried& now) {
    int state = 0, sequence = 0;
    for (const Loop::Variable& variable : loop.variables) {
      if (variable.role == State) set(variable.node, {Kind::Tensor, now.states[state++]});
      if (variable.role == Counter) set(variable.node, {Kind::Tensor, now.sequences[sequence++]});
    }
    for (const Loop::Read& read : loop.reads) set(read.node, {Kind::Tensor, now.sequences[sequence++]});
    lower(loop.eachTurn);
    Carried next;
    for (const Loop::Variable& variable : loop.variables) {
      if (variable.role == State) next.states.push_back((*this)[variable.next].as());
      if (variable.role == Output) next.sequences.push_back((*this)[variable.next].as());
    }
    return next;
  }

  /// An empty array once `written` has gone into it. Keras keeps only the last turn by writing always to one place.
  Value arrayAfter(const Loop& loop, const Operation& op, int variable, Value written) const {
    const Item& array = op.inputs[variable];
    const Edge index = loop.variables[variable].index;
    if (array.size == 1 && written.dim(0) != 0) return slice(written, 0, -1, written.dim(0));
    bool inOrder = false;
    for (int i = 0; i < op.inputCount(); i++) {
      inOrder |= loop.variables[i].node == index.node && loop.variables[i].role == Counter && op.integerAt(i) == 0;
    }
    check(inOrder && !array.value.builder, Code::Unsupported, "a loop can only fill an empty array, from its start");
    return agree(array.size, written.dim(0)) ? written : signal::withLength(written, 0, array.size);
  }

  Items lowered(const Loop& loop, const Operation& op) {
    const Nesting nesting;
    for (int i = 0; i < op.inputCount(); i++) {
      if (loop.variables[i].role == Fixed) set(loop.variables[i].node, op.inputs[i]);
    }
    lower(loop.once);
    const Dim turns = turnsOf(loop, op);
    const Carried last =
        scan(firstOf(loop, op, turns), [&](Builder&, const Carried& now) { return lowerTurn(loop, now); });

    Items results = op.inputs;
    for (int i = 0, state = 0, sequence = 0; i < op.inputCount(); i++) {
      const Loop::Role role = loop.variables[i].role;
      if (role == State) results[i].value = last.states[state++];
      if (role == Counter) results[i].value = op[i] + cast(scalarOf(builder_, turns), op[i].type());
      if (role == Output) results[i].value = arrayAfter(loop, op, i, last.sequences[sequence++]);
    }
    return results;
  }

  const File& file_;
  Builder& builder_;
  std::vector<Items> outputs_;
};

class FrozenGraph final : public Frontend {
 public:
  FrozenGraph(const Bytes& bytes, const std::vector<std::string>& cut)
      : bytes_(bytes), file_(parse(textOf(bytes))), linked_(link(file_, cut, *this)) {}

  Values lower(Builder& builder, const Values& values, const Axes& wanted) const override {
    Lowering lowering(file_, builder);
    for (int i = 0; i < sizeOf(values); i++) {
      lowering.set(linked_.inputs[i], {Kind::Tensor, computedAs(values[i], values[i].type())});
    }
    lowering.lower(neededBy(wanted));
    Values results;
    for (const int output : wanted) {
      const Edge edge = linked_.outputs[output];
      buildAs(builder, std::make_shared<Origin>(file_.nodes[edge.node].origin()),
              [&] { results.push_back(cast(lowering[edge].as(), outputs[output].type)); });
    }
    return results;
  }

 private:
  Axes neededBy(const Axes& wanted) const {
    Axes isNeeded(file_.nodes.size()), order = linked_.order;
    for (const int output : wanted) isNeeded[linked_.outputs[output].node] = true;
    for (auto index = order.rbegin(); index != order.rend(); ++index) {
      for (const int guard : file_.nodes[*index].guards) isNeeded[guard] |= isNeeded[*index];
      for (const Edge input : file_.nodes[*index].inputs) isNeeded[input.node] |= isNeeded[*index];
    }
    std::erase_if(order, [&](int index) { return !isNeeded[index]; });
    return order;
  }

  Bytes bytes_;
  File file_;
  Linked linked_;
};

}  // namespace

std::unique_ptr<Frontend> open(const Bytes& bytes, const std::vector<std::string>& cut) {
  checkFrozen(textOf(bytes));
  return std::make_unique<FrozenGraph>(bytes, cut);
}

}  // namespace pulsify::tensorflow
