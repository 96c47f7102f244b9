#include "engine/compose/builder.h"

#include <algorithm>

#include "engine/base/hash.h"
#include "engine/base/limits.h"
#include "engine/compose/peephole.h"
#include "engine/compose/symbolic.h"
#include "engine/compose/tracer.h"
#include "engine/ops/dense_plan.h"
#include "engine/ops/ops.h"

namespace pulsify {
namespace {

uint64_t hashOf(const Op& op, const Wires& operands) {
  Hash hash{op.index()};
  for (const Wire operand : operands) hash.mix(operand);
  if (const auto* constant = std::get_if<op::Constant>(&op)) hash.mix(constant->value);
  return hash.value;
}

Wires wiresOf(const Values& values) {
  Wires wires;
  wires.reserve(values.size());
  for (const Value value : values) wires.push_back(value.wire);
  return wires;
}

bool isFixed(const Fact& fact) { return timeAxisOf(fact.dims) < 0; }
bool isEmpty(const Fact& fact) { return volumeOf(fact.dims) == 0; }

/// The results of a node, if they are known without running the graph.
std::optional<std::vector<Tensor>> fold(const Op& op, const Values& operands, const std::vector<Fact>& results) {
  if (operands.empty() || !std::ranges::all_of(results, isFixed)) return {};
  if (results.size() == 1 && isEmpty(results[0])) return {{Tensor(results[0].type, shapeOf(results[0].dims))}};
  if (const auto* call = std::get_if<op::Call>(&op); call && call->routine->varies) return {};
  std::vector<Tensor> values;
  for (const Value operand : operands) {
    if (!operand.constant()) return {};
    values.push_back(*operand.constant());
  }
  if (std::holds_alternative<op::Reshape>(op)) return {{values[0].reshaped(shapeOf(results[0].dims))}};
  return evaluate(op, values);
}

}  // namespace

const Fact& Value::fact() const { return builder->graph().fact(wire); }
const Tensor* Value::constant() const { return builder->graph().constant(wire); }
const Node& Value::node() const { return builder->graph().producer(wire); }

int Value::axis(int64_t axis) const {
  check(axis >= -rank() && axis < rank(), Code::InvalidInput, "there is no axis {} in the shape {}", axis, dims());
  return static_cast<int>(axis < 0 ? axis + rank() : axis);
}

Builder::Builder(Builder& parent) : parent_(&parent), root_(parent.root_), depth_(parent.depth_ + 1) {
  check(depth_ <= limits::kNesting, Code::Limit, "loops are nested more than {} deep", limits::kNesting);
  root_->open_ = this;
}

Builder::~Builder() {
  if (parent_) root_->open_ = parent_;
}

Value Builder::input(Fact fact) {
  const Value value = add(op::Input{std::move(fact)}, {});
  graph_.inputs.push_back(value.wire);
  return value;
}

Value Builder::constant(Tensor value) { return add(op::Constant{std::move(value)}, {}); }

Value Builder::symbolic(const Dims& elements, Ints shape) {
  invariant(product(shape) == sizeOf(elements), "a tensor gets one value an element");
  op::Symbolic tensor{Type::Int64, std::move(shape)};
  for (const Dim& element : elements) tensor.values.push_back({element});
  return add(std::move(tensor), {});
}

Value Builder::adopt(Value value) {
  if (value.builder == this) return value;
  invariant(parent_, "a value is used only inside the body that made it");
  value = parent_->adopt(value);
  if (value.constant() || value.node().as<op::Symbolic>()) return add(value.node().op, {});
  if (const auto known = std::ranges::find(captured_, value); known != captured_.end())
    return {this, capturedAs_[known - captured_.begin()]};
  captured_.push_back(value);
  return {this, capturedAs_.emplace_back(input(value.fact()).wire)};
}

Values Builder::addAll(Op op, Values operands) {
  if (!operands.empty()) {
    Builder* innermost = std::ranges::max(operands, {}, [](Value value) { return value.builder->depth_; }).builder;
    if (innermost != this) return innermost->addAll(std::move(op), std::move(operands));
  }
  for (Value& operand : operands) operand = adopt(operand);

  std::vector<Fact> results = inferFacts(graph_, op, wiresOf(operands));
  if (const auto values = fold(op, operands, results)) {
    Values constants;
    for (const Tensor& value : *values) constants.push_back(constant(value));
    return constants;
  }
  if (auto folded = foldSymbolic(op, operands, results[0])) return addAll(*std::move(folded), {});
  if (const auto simpler = simplerForm(op, operands, results[0])) return {*simpler};
  return append(std::move(op), operands, std::move(results));
}

Values Builder::append(Op op, const Values& operands, std::vector<Fact> results) {
  Wires wires = wiresOf(operands);
  Wires& alike = alike_[hashOf(op, wires)];
  const Node* node = nullptr;
  for (const Wire wire : std::span(alike).last(std::min(sizeOf(alike), kMostCompared)))
    if (const Node& other = graph_.producer(wire); other.inputs == wires && other.op == op) node = &other;
  if (!node) {
    node = &graph_.append(std::move(op), std::move(wires), std::move(results), origin());
    alike.push_back(node->output);
  }
  Values values;
  for (int i = 0; i < node->outputCount; i++) values.push_back({this, node->output + i});
  return values;
}

Graph Builder::finish(const Values& outputs) {
  for (const Value output : outputs) graph_.outputs.push_back(adopt(output).wire);
  return std::move(graph_).pruned();
}

void buildAs(Builder& builder, std::shared_ptr<const Origin> origin, const std::function<void()>& build) {
  const std::shared_ptr<const Origin> outer = builder.origin();
  builder.setOrigin(origin);
  try {
    build();
  } catch (Error& error) {
    if (origin) error.attribute(*origin);
    builder.setOrigin(outer);
    throw;
  }
  builder.setOrigin(outer);
}

bool hasValue(Value value) { return value.constant() || value.builder->tracer(); }

Tensor valueOf(Value value) {
  if (value.constant()) return *value.constant();
  check(!value.node().as<op::Symbolic>(), Code::NotStreamable,
        "what it does depends on the length of the whole input. Export it with a fixed size in place of the length");
  check(hasValue(value), Code::NotStreamable,
        "what it does depends on a value that is known only as the model runs. If that value comes from an input that "
        "never changes, give the input in `constants`");
  return value.builder->tracer()->valueOf(value);
}

std::vector<Ratio> ratiosOf(Value value) {
  if (const auto* symbolic = value.node().as<op::Symbolic>()) return symbolic->values;
  auto ratios = asRatios(valueOf(value));
  check(ratios.has_value(), Code::InvalidInput, "a size or a scale is not a finite number of ordinary size");
  return *std::move(ratios);
}

Dims elementsOf(Value value) {
  Dims elements;
  for (const Ratio& ratio : ratiosOf(value)) elements.push_back(floorDiv(ratio.numerator, ratio.denominator));
  return elements;
}

}  // namespace pulsify
