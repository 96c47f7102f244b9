// RNN, GRU and LSTM: on the fused kernel where it applies, and otherwise as a scan of their equations.
#include "engine/compose/recurrence.h"
#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {
namespace {

enum class Kind : uint8_t { Rnn, Gru, Lstm };

/// A node's operands, with time first and with zeros for those that it leaves out.
class Layer {
 public:
  Layer(Operation& node, Kind kind, Value inputWeights, Value recurrentWeights, Value (*product)(Value, Value) = matMul)
      : node_(node), kind_(kind), inputWeights_(inputWeights), recurrentWeights_(recurrentWeights), product_(product) {
    x_ = timeFirst(node.ranked(0, 3));
    hidden_ = recurrentWeights.extent(-1);
    const int64_t rows = checkedMultiply(hidden_, kind == Kind::Rnn ? 1 : kind == Kind::Gru ? 3 : 4);
    expect(inputWeights, {directions_, rows, x_.dim(2)});
    expect(recurrentWeights, {directions_, rows, hidden_});
    const Value bias = operand(3, {directions_, Dim(rows) * 2}, false);
    inputBias_ = slice(bias, 1, 0, rows);
    recurrentBias_ = slice(bias, 1, rows, 2 * rows);
    for (int i = 0; i < (kind == Kind::Lstm ? 2 : 1); i++) {
      states_.push_back(operand(5 + i, {directions_, x_.dim(1), hidden_}, true));
    }
    readActivations();
  }

  Value lower() {
    const Carried result = isFused() ? recur(fusedLayer(), x_, states_) : scanned();
    for (int i = 0; i < sizeOf(result.states); i++) node_.give(1 + i, timeFirst(result.states[i]));
    return node_.flag("layout") ? moveAxis(result.sequences[0], 2, 0) : result.sequences[0];
  }

 private:
  /// Swaps the first two axes in the layout that has the batch first.
  Value timeFirst(Value x) const { return node_.flag("layout") ? moveAxis(x, 1, 0) : x; }

  static void expect(Value operand, const Dims& dims) {
    bool fits = operand.rank() == sizeOf(dims);
    for (int axis = 0; fits && axis < operand.rank(); axis++) fits = agree(operand.dim(axis), dims[axis]);
    check(fits, Code::InvalidInput, "an operand has dims {} where it needs {}", operand.dims(), dims);
  }

  Value operand(int input, const Dims& dims, bool isState) const {
    if (!node_.has(input)) return filled(node_.builder(), x_.type(), dims, 0);
    const Value value = isState ? timeFirst(node_[input]) : node_[input];
    expect(value, dims);
    return value;
  }

  int activationsPerDirection() const { return static_cast<int>(kind_) + 1; }

  void readActivations() {
    const Names& names = node_.strings("activations");
    const int count = activationsPerDirection() * directions_;
    require(names.empty() || sizeOf(names) >= count, "it needs {} activations, and has {}", count, names.size());
    std::span<const double> alphas = node_.reals("activation_alpha"), betas = node_.reals("activation_beta");
    const auto take = [](std::span<const double>& list, double& value) {
      if (list.empty()) return;
      value = list[0];
      list = list.subspan(1);
    };
    for (int i = 0; i < count; i++) {
      const bool isGate = kind_ != Kind::Rnn && i % activationsPerDirection() == 0;
      const Activation usual = Activation::of(isGate ? Activation::Sigmoid : Activation::Tanh);
      Activation& activation = activations_.emplace_back(names.empty() ? usual : Activation::named(names[i]));
      if (activation.kind >= Activation::LeakyRelu) take(alphas, activation.alpha);
      if (activation.kind >= Activation::Affine) take(betas, activation.beta);
      hasUsualActivations_ = hasUsualActivations_ && activation.kind == usual.kind;
    }
  }

  /// Whether `sequence_lens` may end a sequence early.
  bool isRagged() const {
    if (!node_.has(4)) return false;
    if (!isStatic(node_[4])) return true;
    for (const Dim& length : elementsOf(node_[4])) {
      if (!agree(length, x_.dim(0))) return true;
    }
    return false;
  }

  bool isBackward(int direction) const { return direction == 1 || direction_ == 1; }

  bool isFused() const {
    const bool isUsualCell = kind_ == Kind::Gru ? node_.flag("linear_before_reset")
                                                : kind_ == Kind::Lstm && !node_.has(7) && !node_.flag("input_forget");
    return isUsualCell && hasUsualActivations_ && !node_.has("clip") && product_ == matMul && !isRagged() &&
           x_.type() == Type::Float32 && inputWeights_.constant() && recurrentWeights_.constant() &&
           (!node_.has(3) || node_[3].constant());
  }

  RecurrentLayer fusedLayer() const {
    const Cell cell = kind_ == Kind::Gru ? Cell::Gru : Cell::Lstm;
    return {cell, inputWeights_, recurrentWeights_, inputBias_, recurrentBias_, {isBackward(0), isBackward(1)}};
  }

  Value affine(Value x, Value weights, Value bias) const { return product_(x, transpose(weights, {1, 0})) + bias; }

  /// One gate's part of `all`.
  Value gate(Value all, int index, int64_t axis = -1) const {
    return slice(all, axis, index * hidden_, (index + 1) * hidden_);
  }

  Value activate(int direction, int index, Value x, bool clips = true) const {
    if (clips && node_.has("clip")) x = clamp(x, -node_.real("clip"), node_.real("clip"));
    return activations_[direction * activationsPerDirection() + index](x);
  }

  Value gruStep(int d, Value input, Value h, Value weights, Value bias) const {
    const Value fed = affine(h, weights, bias), sum = input + fed;
    const Value update = activate(d, 0, gate(sum, 0)), reset = activate(d, 0, gate(sum, 1));
    const Value memory = node_.flag("linear_before_reset") ? reset * gate(fed, 2)
                                                           : affine(reset * h, gate(weights, 2, 0), gate(bias, 2));
    return (1 - update) * activate(d, 1, gate(input, 2) + memory) + update * h;
  }

  Values lstmStep(int d, Value sum, Value cell) const {
    const auto opening = [&](int index, Value peeped) {
      if (!node_.has(7)) return activate(d, 0, gate(sum, index));
      return activate(d, 0, gate(sum, index) + gate(select(node_.ranked(7, 2), 0, d), index) * peeped);
    };
    const Value input = opening(0, cell), forget = node_.flag("input_forget") ? 1 - input : opening(2, cell);
    const Value next = forget * cell + input * activate(d, 1, gate(sum, 3));
    return {opening(1, next) * activate(d, 2, next, false), next};
  }

  Values step(int d, Value input, const Values& states) const {
    const Value weights = select(recurrentWeights_, 0, d), bias = select(recurrentBias_, 0, d);
    if (kind_ == Kind::Gru) return {gruStep(d, input, states[0], weights, bias)};
    const Value sum = input + affine(states[0], weights, bias);
    return kind_ == Kind::Rnn ? Values{activate(d, 0, sum)} : lstmStep(d, sum, states[1]);
  }

  Carried scanned(int d) const {
    const auto oriented = [&](Value x) { return isBackward(d) ? reverse(x, 0) : x; };
    Carried first{{}, {oriented(affine(x_, select(inputWeights_, 0, d), select(inputBias_, 0, d)))}};
    for (const Value state : states_) first.states.push_back(select(state, 0, d));
    if (isRagged())
      first.sequences.push_back(oriented(less(indexAlong(x_, 0), along(cast(node_[4], Type::Int64), 1, 3))));
    Carried result = scan(first, [&](Builder&, const Carried& now) {
      Values next = step(d, now.sequences[0], now.states);
      if (sizeOf(now.sequences) == 1) return Carried{next, {next[0]}};
      const Value isLive = now.sequences[1], output = where(isLive, next[0], scalarLike(x_, 0));
      for (int i = 0; i < sizeOf(next); i++) next[i] = where(isLive, next[i], now.states[i]);
      return Carried{next, {output}};
    });
    result.sequences[0] = unsqueeze(oriented(result.sequences[0]), {1});
    for (Value& state : result.states) state = unsqueeze(state, {0});
    return result;
  }

  Carried scanned() const {
    Carried result = scanned(0);
    if (directions_ == 1) return result;
    const Carried back = scanned(1);
    result.sequences[0] = concat({result.sequences[0], back.sequences[0]}, 1);
    for (int i = 0; i < sizeOf(back.states); i++) result.states[i] = concat({result.states[i], back.states[i]}, 0);
    return result;
  }

  Operation& node_;
  Kind kind_;
  int direction_ = node_.choice("direction", "forward reverse bidirectional");
  int directions_ = direction_ == 2 ? 2 : 1;
  int64_t hidden_ = 0;
  Value x_, inputWeights_, recurrentWeights_, inputBias_, recurrentBias_;
  Value (*product_)(Value, Value);
  Values states_;
  std::vector<Activation> activations_;
  bool hasUsualActivations_ = true;
};

Value recurrent(Operation& node) { return Layer(node, node.variant<Kind>(), node[1], node[2]).lower(); }

using enum Streams;

constexpr Operator kOperators[] = {
    {"GRU", recurrent, AlongTime, Kind::Gru},
    {"LSTM", recurrent, AlongTime, Kind::Lstm},
    {"RNN", recurrent, AlongTime, Kind::Rnn},
};

}  // namespace

Value lstm(Operation& node, Value inputWeights, Value recurrentWeights, Value (*product)(Value, Value)) {
  return Layer(node, Kind::Lstm, inputWeights, recurrentWeights, product).lower();
}

Operators recurrentOperators() { return kOperators; }

}  // namespace pulsify::onnx
