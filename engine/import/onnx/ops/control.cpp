// If, Loop and Scan. A branch is inlined when its condition is known, and a loop is a `scan` when its count is known
// and its shapes stay the same. Otherwise both branches are computed, and a loop is unrolled.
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

bool isAlwaysTrue(const Item& condition) {
  return condition.isTensor() && condition.tensor.constant() && isTrue(condition.tensor);
}

/// Whether the node of `result` has an operand with a time axis. Such a loop streams only when it is unrolled.
bool readsStream(Value result) {
  for (int i = 0; i < sizeOf(result.node().inputs); i++) {
    if (!timeAxesOf(result.operand(i).dims()).empty()) return true;
  }
  return false;
}

/// The operands of a Loop's body: the turn, the condition, and the state.
class Loop {
 public:
  explicit Loop(Operation& node) : node_(node), body_(node.graph("body")), operands_(node.items()) {
    operands_.resize(std::max(sizeOf(operands_), 2));
    if (!node.has(1)) operands_[1] = {node.builder().scalar(Type::Bool, 1)};
    require(body_.outputs.size() >= operands_.size() - 1, "its body has too few outputs for its state");
  }

  Value lower() {
    if (!node_.has(0) || !isAlwaysTrue(operands_[1])) return unrolled();
    const Dim count = max(elementsOf(reshape(node_[0], {}))[0], 0);
    if (!count.isConstant()) return node_.giveAll(scanned(count));
    if (count.value() <= 1 || count.value() > limits::kTurns) return unrolled();
    try {
      const Values results = scanned(count);
      if (!readsStream(results[0])) return node_.giveAll(results);
    } catch (const Error& error) {
      if (error.code == Code::Limit) throw;  // Anything else may be a shape that depends on the turn.
    }
    return unrolled();
  }

 private:
  int stateCount() const { return sizeOf(operands_) - 2; }

  Values scanned(const Dim& count) {
    const Carried first{carriedOf(operands_, 2, stateCount()).states, {position(node_.builder(), count)}};
    const Carried last = scan(first, [&](Builder&, const Carried& now) {
      const Items results =
          node_.scope().run(body_, itemsOf(joined({now.sequences[0], operands_[1].tensor}, now.states)));
      check(!node_.has(1) || isAlwaysTrue(results[0]), Code::NotStreamable,
            "it may stop early, so the length of its results is not known in advance");
      return carriedOf(results, 1, stateCount());
    });
    require(sizeOf(last.states) + sizeOf(last.sequences) >= node_.outputCount(), "its body has too few outputs");
    return joined(last.states, last.sequences);
  }

  Value unrolled() {
    const int64_t count = node_.has(0) ? node_.integerAt(0) : INT64_MAX;
    std::vector<Values> sequences(body_.outputs.size() - 1 - stateCount());
    for (int64_t turn = 0; turn < count && (!node_.has(1) || isTrue(operands_[1].value())); turn++) {
      check(++node_.scope().lowering().turns <= limits::kUnrolledTurns, Code::Limit,
            "it has not ended after {} turns, the most for a loop whose end or shapes are not known in advance",
            limits::kUnrolledTurns);
      operands_[0] = {scalarOf(node_.builder(), turn)};
      const Items results = node_.scope().run(body_, operands_);
      for (int i = 0; i <= stateCount(); i++) operands_[1 + i] = results[i];
      for (int i = 0; i < sizeOf(sequences); i++) sequences[i].push_back(results[1 + stateCount() + i].value());
    }
    Items results(operands_.begin() + 2, operands_.end());
    for (const Values& sequence : sequences) {
      results.push_back({sequence.empty() ? noTurnsOf(body_.outputPorts[1 + results.size()]) : stack(sequence, 0)});
    }
    return node_.giveAll(results);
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
  Items operands_;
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
