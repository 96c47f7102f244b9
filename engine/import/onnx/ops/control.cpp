// If, Loop and Scan. A branch is inlined when its condition is known; otherwise both are computed. A loop whose shapes
// stay the same is a `scan`, or a few if its body decides when it ends. Any other loop is unrolled.
#include "engine/base/limits.h"
#include "engine/compose/recurrence.h"
#include "engine/import/onnx/ops/shared.h"
#include "engine/import/onnx/scope.h"

namespace pulsify::onnx {
namespace {

Items itemsOf(const Values& values) {
  Items items;
  for (const Value value : values) items.push_back({value});
  return items;
}

/// The tensors from `first` on: `count` states, then sequences.
Carried carriedOf(const Items& items, int first, int count) {
  require(count >= 0 && first + count <= sizeOf(items), "its body has too few outputs for its state");
  Carried carried;
  for (int i = first; i < sizeOf(items); i++) {
    (i < first + count ? carried.states : carried.sequences).push_back(items[i].value());
  }
  return carried;
}

Values joined(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool isTrue(Value condition) { return valueOf(reshape(condition, {})).integer(0) != 0; }

Value branch(Operation& node) {
  const auto lower = [&](bool taken) {
    return node.scope().run(node.graph(taken ? "then_branch" : "else_branch"), {});
  };
  if (hasValue(node[0])) return node.giveAll(lower(isTrue(node[0])));

  Items results = lower(true);
  const Items others = lower(false);
  require(results.size() == others.size(), "its branches have {} and {} outputs", results.size(), others.size());
  for (int i = 0; i < sizeOf(results); i++) {
    if (!node.wants(i)) continue;
    check(results[i].isTensor() && others[i].isTensor() && results[i].tensor.fact() == others[i].tensor.fact(),
          Code::NotStreamable,
          "its branches give different shapes, and its condition is not known in advance; fix the inputs that decide "
          "it with `constants` or `dims`");
    results[i] = {where(reshape(node[0], {}), results[i].tensor, others[i].tensor)};
  }
  return node.giveAll(results);
}

/// Whether the node of `result` has an operand with a time axis. Such a loop streams only when it is unrolled.
bool readsStream(Value result) {
  for (int i = 0; i < sizeOf(result.node().inputs); i++) {
    if (!timeAxesOf(result.operand(i).dims()).empty()) return true;
  }
  return false;
}

class Loop {
 public:
  explicit Loop(Operation& node) : node_(node), body_(node.graph("body")), operands_(node.items()) {
    operands_.resize(std::max(sizeOf(operands_), 2));
    if (!node.has(1)) operands_[1] = {node.builder().scalar(Type::Bool, 1)};
    require(sizeOf(body_.outputs) > std::max(stateCount(), node.outputCount()), "its body has too few outputs");
    count_ = node.has(0) ? max(elementsOf(reshape(node[0], {}))[0], 0) : INT64_MAX;
  }

  Value lower() {
    if (!isTrue(operands_[1].value()) || count_.most() <= 1) return node_.giveAll(unrolled());
    try {
      const Values results = scanned();
      if (!count_.isConstant() || !readsStream(results[0])) return node_.giveAll(results);
    } catch (const Error& error) {
      // Anything else may come of a shape or a branch that depends on the turn.
      if (error.code == Code::Limit || !count_.isConstant()) throw;
    }
    return node_.giveAll(unrolled());
  }

 private:
  int stateCount() const { return sizeOf(operands_) - 2; }
  Values firstStates() const { return carriedOf(operands_, 2, stateCount()).states; }

  /// Lowers one turn. `goesOn` is set to the body's verdict.
  Carried turn(Value index, const Values& states, Value& goesOn) const {
    goesOn = filled(node_.builder(), Type::Bool, operands_[1].value().dims(), 1);
    const Items results = node_.scope().run(body_, itemsOf(joined({index, goesOn}, states)));
    goesOn = reshape(node_.has(1) ? results[0].value() : goesOn, {});
    return carriedOf(results, 1, stateCount());
  }

  Values scanned() const {
    if (count_.isConstant() && count_.value() > limits::kTurns) return searched();
    bool mayStop = false;
    const Carried last = scan({firstStates(), {position(node_.builder(), count_)}}, [&](Builder&, const Carried& now) {
      Value goesOn;
      const Carried next = turn(now.sequences[0], now.states, goesOn);
      mayStop = !goesOn.constant() || !isTrue(goesOn);
      return mayStop ? Carried{now.states} : next;
    });
    return mayStop ? searched() : joined(last.states, last.sequences);
  }

  /// One turn of `searched`. Its state is whether the loop is alive, the turn's index and operands, and the latest
  /// results. Once the loop has ended, its last turn is repeated and ignored, so the body sees only operands it
  /// expects.
  Carried guardedTurn(const Values& now) const {
    const Value alive = now[0], index = now[1];
    const Values operands(now.begin() + 2, now.begin() + 2 + stateCount());
    Value goesOn;
    const Carried made = turn(index, operands, goesOn);
    const Value hasMore = less(index, scalarOf(node_.builder(), count_ - 1));
    goesOn = map(Function::And, {alive, map(Function::And, {goesOn, hasMore})});
    Values next = now;
    next[0] = goesOn;
    next[1] = index + cast(goesOn, Type::Int64);
    for (int i = 0; i < stateCount(); i++) {
      check(made.states[i].fact() == operands[i].fact(), Code::InvalidInput, "its state changes shape");
      next[2 + i] = where(goesOn, made.states[i], operands[i]);
      next[2 + stateCount() + i] = where(alive, made.states[i], now[2 + stateCount() + i]);
    }
    return {next, made.sequences};
  }

  /// Runs ever longer scans until the loop has ended within one.
  Values searched() const {
    check(count_.isConstant(), Code::NotStreamable, "it may stop early, so its length is not known in advance");
    Builder& builder = node_.builder();
    Carried all{joined({builder.scalar(Type::Bool, 1), scalarOf(builder, 0)}, joined(firstStates(), firstStates()))};
    for (int64_t done = 0; isTrue(all.states[0]);) {
      checkEnds(done < limits::kOpenTurns, done);
      const int64_t length = std::min({std::max<int64_t>(done, 8), count_.value() - done, limits::kOpenTurns - done});
      Carried more = scan({all.states, {position(builder, length)}},
                          [&](Builder&, const Carried& now) { return guardedTurn(now.states); });
      for (int i = 0; i < sizeOf(all.sequences); i++)
        more.sequences[i] = concat({all.sequences[i], more.sequences[i]}, 0);
      all = std::move(more);
      done += length;
    }
    for (Value& sequence : all.sequences) sequence = slice(sequence, 0, 0, valueOf(all.states[1]).integer(0) + 1);
    return joined(Values(all.states.end() - stateCount(), all.states.end()), all.sequences);
  }

  static void checkEnds(bool holds, int64_t turns) {
    check(holds, Code::Limit, "it has not ended after {} turns, which is the limit for such a loop", turns);
  }

  /// Counts a turn against what one lowering may unroll. The state of every turn is kept.
  void chargeTurn(int64_t index, int64_t nodes) const {
    Lowering& lowering = node_.scope().lowering();
    lowering.unrolledNodes += nodes;
    for (const Item& state : operands_) {
      if (state.isTensor())
        lowering.unrolledBytes += volumeOf(state.tensor.dims()).at(1) * bytesOf(state.tensor.type());
    }
    checkEnds(++lowering.turns <= limits::kUnrolledTurns && lowering.unrolledNodes <= limits::kUnrolledNodes &&
                  lowering.unrolledBytes <= limits::kUnrolledBytes,
              index);
  }

  Items unrolled() {
    std::vector<Values> sequences(body_.outputs.size() - 1 - stateCount());
    for (int64_t index = 0; index < count_.value() && (!node_.has(1) || isTrue(operands_[1].value())); index++) {
      chargeTurn(index, body_.order.size());
      operands_[0] = {scalarOf(node_.builder(), index)};
      const Items results = node_.scope().run(body_, operands_);
      for (int i = 0; i <= stateCount(); i++) operands_[1 + i] = results[i];
      for (int i = 0; i < sizeOf(sequences); i++) sequences[i].push_back(results[1 + stateCount() + i].value());
    }
    Items results(operands_.begin() + 2, operands_.end());
    for (const Values& sequence : sequences) {
      results.push_back({sequence.empty() ? noTurnsOf(body_.outputPorts[1 + results.size()]) : stack(sequence, 0)});
    }
    return results;
  }

  /// With no turn to learn them from, the dims are the declared ones.
  Value noTurnsOf(const FilePort& declared) const {
    Dims dims{0};
    for (const DeclaredDim& dim : declared.port.dims) dims.push_back(max(Dim(dim.size), 0));
    const Type type = declared.stored == DataType::UNDEFINED ? Type::Float32 : computedType(declared.stored);
    return filled(node_.builder(), type, dims, 0);
  }

  Operation& node_;
  const FileGraph& body_;
  Items operands_;  ///< The body's: the turn, the condition, and the state.
  Dim count_;       ///< The most turns.
};

Values scanOnce(Operation& node, const Items& operands, const char* inputDirections) {
  const int64_t count = node.integer("num_scan_inputs");
  require(count > 0 && count <= sizeOf(operands), "it cannot scan {} of {} inputs", count, operands.size());
  Carried first = carriedOf(operands, 0, sizeOf(operands) - count);
  const Ints axes = node.integers("scan_input_axes", count, 0), backward = node.integers(inputDirections, count, 0);
  for (int i = 0; i < count; i++) {
    const Value sequence = moveAxis(first.sequences[i], axes[i], 0);
    first.sequences[i] = backward[i] ? reverse(sequence, 0) : sequence;
  }
  Carried last = scan(first, [&](Builder&, const Carried& now) {
    return carriedOf(node.scope().run(node.graph("body"), itemsOf(joined(now.states, now.sequences))), 0,
                     sizeOf(now.states));
  });
  const int results = sizeOf(last.sequences);
  const Ints places = node.integers("scan_output_axes", results, 0);
  const Ints reversed = node.integers("scan_output_directions", results, 0);
  for (int i = 0; i < results; i++) {
    last.sequences[i] = moveAxis(reversed[i] ? reverse(last.sequences[i], 0) : last.sequences[i], 0, places[i]);
  }
  return joined(last.states, last.sequences);
}

Value scanAll(Operation& node) {
  if (node.opset() > 8) return node.giveAll(itemsOf(scanOnce(node, node.items(), "scan_input_directions")));
  // In opset 8 every operand has a batch axis, and a scan without state runs through that.
  check(!node.has(0), Code::Unsupported,
        "its `sequence_lens` are not supported; export the model with opset 9 or later");
  const Carried samples = scan({{}, node.operands(1)}, [&](Builder&, const Carried& sample) {
    return Carried{{}, scanOnce(node, itemsOf(sample.sequences), "directions")};
  });
  return node.giveAll(itemsOf(samples.sequences));
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"If", branch, BesideTime},
    {"Loop", [](Operation& node) { return Loop(node).lower(); }, BesideTime},
    {"Scan", scanAll, AlongTime},
};

}  // namespace

Operators controlOperators() { return kOperators; }

}  // namespace pulsify::onnx
