#include "engine/ops/ops.h"

#include <algorithm>

#include "engine/base/limits.h"
#include "engine/graph/regroup.h"
#include "engine/ops/rules.h"

namespace pulsify {
namespace rules {
namespace {

Fact infer(const op::Input& op, Operands /*in*/) { return op.fact; }
Fact infer(const op::Constant& op, Operands /*in*/) { return {op.value.type(), dimsOf(op.value.shape())}; }
Fact infer(const op::Symbolic& op, Operands /*in*/) { return {op.type, dimsOf(op.shape)}; }
Fact infer(const op::Position& op, Operands /*in*/) { return {Type::Int64, {op.length}}; }
std::vector<Fact> infer(const op::Call& op, Operands /*in*/) { return op.routine->results; }

void prepare(const op::Input& /*op*/, Site /*site*/) {}
void prepare(const op::Constant& op, Site site) { site.define(site.planner.constant(op.value)); }

std::vector<Fact> asList(Fact fact) {
  std::vector<Fact> facts;
  facts.push_back(std::move(fact));
  return facts;
}
std::vector<Fact> asList(std::vector<Fact> facts) { return facts; }

std::vector<Fact> inferAny(const Op& op, Operands in) {
  return std::visit([&](const auto& primitive) { return asList(infer(primitive, in)); }, op);
}

void prepareAny(Site site) {
  std::visit(
      [&](const auto& primitive) {
        if constexpr (requires { prepare(primitive, site); }) prepare(primitive, site);
        else invariant(false, "what depends on T is pulsified before it is planned");
      },
      site.node.op);
}

}  // namespace
}  // namespace rules

namespace {

/// A window is as large as its placements times its taps without taking any memory, so only they are bounded.
void checkSize(const Fact& fact, bool isView) {
  check(fact.rank() <= limits::kInnerRank, Code::Limit, "a tensor has {} axes, and the limit is {}", fact.rank(),
        limits::kInnerRank);
  Ints shape;
  shape.reserve(fact.dims.size());
  for (const Dim& dim : fact.dims) shape.push_back(dim.isConstant() ? dim.value() : 1);
  if (!isView) bytesOf(fact.type, shape);
  else
    for (const int64_t dim : shape) bytesOf(Type::Bool, {dim});
  check(static_cast<double>(product(shape)) <= limits::kMultiplies, Code::Limit, "a tensor of shape {} is too large",
        shape);
}

bool isEmpty(const Fact& fact) { return std::ranges::find(fact.dims, Dim(0)) != fact.dims.end(); }

bool carriesTime(const Graph& graph) {
  return std::ranges::all_of(graph.nodes(), [&](const Node& node) {
    if (node.as<op::Position>() || node.as<op::Symbolic>() || timeAxesOf(graph.dims(node.output)).size() > 1)
      return false;
    for (int i = 0; i < sizeOf(node.inputs); i++)
      for (const int axis : timeAxesOf(graph.dims(node.inputs[i])))
        if (!carriesAxis(graph, node, i, axis)) return false;
    return true;
  });
}

}  // namespace

std::vector<Fact> inferFacts(const Graph& graph, const Op& op, const Wires& operands) {
  std::vector<Fact> facts = rules::inferAny(op, {graph, operands});
  for (const Fact& fact : facts) checkSize(fact, Node::isView(op));
  return facts;
}

const Node& appendNode(Graph& graph, const Op& op, const Wires& operands, std::shared_ptr<const Origin> origin) {
  return graph.append(op, operands, inferFacts(graph, op, operands), std::move(origin));
}

bool carriesAxis(const Graph& graph, const Node& node, int operand, int axis) {
  const Dims& dims = graph.dims(node.inputs[operand]);
  if (const auto* op = node.as<op::Reshape>()) {
    const Axes time = timeAxesOf(op->dims);
    return time.size() == 1 && around(dims, axis) == around(op->dims, time[0]);
  }
  if (const auto* op = node.as<op::Slice>()) return axis != op->axis && op->start.isConstant();
  if (const auto* op = node.as<op::Window>()) return axis != op->axis;
  if (const auto* op = node.as<op::Concat>()) return axis != op->axis;
  if (const auto* op = node.as<op::Pad>()) return axis != op->axis;
  if (const auto* op = node.as<op::Gather>()) return axis != op->axis || operand == 1;
  if (const auto* op = node.as<op::Reduce>()) return !contains(op->axes, axis);
  if (const auto* op = node.as<op::Softmax>()) return axis != op->axis;
  if (const auto* op = node.as<op::Contract>()) return !contains(op->axes, axis);
  if (node.as<op::Fft>()) return axis < sizeOf(dims) - 2;
  if (const auto* op = node.as<op::Accumulate>()) return axis != op->axis;
  if (node.as<op::Recur>()) return axis == sizeOf(dims) - 2;
  if (const auto* op = node.as<op::Carry>()) {
    const bool isSequence = operand >= op->states && operand < op->states + op->sequences;
    return !(isSequence && axis == 0) && carriesTime(*op->body);
  }
  if (const auto* op = node.as<op::Call>()) return axis < op->routine->batchAxes;
  return true;
}

void planNodes(Planner& planner) {
  const Graph& graph = planner.graph();
  for (const Node& node : graph.nodes()) {
    planner.setOrigin(node.origin);
    try {
      const Fact& result = graph.fact(node.output);
      if (node.outputCount == 1 && isEmpty(result) && !node.as<op::Input>())
        planner.define(node.output, planner.scratch(result, axesBetween(0, result.rank())));
      else rules::prepareAny({planner, node});
    } catch (Error& error) {
      if (node.origin) error.attribute(*node.origin);
      throw;
    }
  }
}

Dim commonDim(const Dim& a, const Dim& b, const Dims& ofA, const Dims& ofB) {
  if (a == b) return a;
  check(!a.isConstant() || !b.isConstant(), Code::InvalidInput, "the shapes {} and {} do not fit together", ofA, ofB);
  check(!a.isConstant() && !b.isConstant() && meet(a, b), Code::NotStreamable,
        "the shapes {} and {} do not fit together for every length T of the input. Streams that are joined must have "
        "the same length",
        ofA, ofB);
  return agree(a, b) ? a : min(a, b);
}

Dims broadcastDims(const Dims& a, const Dims& b) {
  invariant(a.size() == b.size(), "operands that broadcast have one rank");
  Dims dims = a;
  for (size_t i = 0; i < a.size(); i++)
    if (b[i] != 1) dims[i] = a[i] == 1 ? b[i] : commonDim(a[i], b[i], a, b);
  return dims;
}

}  // namespace pulsify
