#include "engine/passes/rewrite.h"

namespace pulsify {
namespace {

Op translated(Op op, const Rule& rule, const DimMap& dims) {
  if (auto* carry = std::get_if<op::Carry>(&op))
    carry->body = std::make_shared<const Graph>(rewrite(*carry->body, rule, dims));
  return dims ? withDims(std::move(op), dims) : op;
}

}  // namespace

Graph rebuild(const Graph& graph, const NodeMap& build, const OutputMap& finish) {
  Builder builder;
  Rewriter rewriter(graph, builder);
  const auto visit = [&](const Node& node) {
    buildAs(builder, node.origin, [&] {
      const Values results = build(rewriter, node);
      for (int i = 0; i < node.outputCount; i++) rewriter.record(node.output + i, results[i]);
    });
  };
  for (const Wire input : graph.inputs) visit(graph.producer(input));
  for (const Node& node : graph.nodes())
    if (!node.as<op::Input>()) visit(node);
  Values outputs;
  for (const Wire wire : graph.outputs)
    buildAs(builder, graph.producer(wire).origin,
            [&] { outputs.push_back(finish ? finish(rewriter, wire) : rewriter[wire]); });
  return builder.finish(outputs);
}

Graph rewrite(const Graph& graph, const Rule& rule, const DimMap& dims) {
  return rebuild(graph, [&](const Rewriter& rewriter, const Node& node) {
    if (rule && node.outputCount == 1 && !node.as<op::Input>())
      if (const std::optional<Value> replacement = rule(rewriter, node)) return Values{*replacement};
    return rewriter.copy(node, translated(node.op, rule, dims));
  });
}

Rewriter::Rewriter(const Graph& source, Builder& builder)
    : source_(source), builder_(builder), readers_(source.readers()), values_(source.wireCount()) {}

Values Rewriter::operandsOf(const Node& node) const { return permuted(values_, node.inputs); }

Values Rewriter::copy(const Node& node, Op op) const {
  if (auto* input = std::get_if<op::Input>(&op)) return {builder_.input(std::move(input->fact))};
  return builder_.addAll(std::move(op), operandsOf(node));
}

void Rewriter::record(Wire wire, Value value) {
  values_[wire] = value;
  uses_.resize(builder_.graph().wireCount());
  uses_[value.wire] += sizeOf(readers_[wire]);
}

Value rebuilt(Value old, const Op& op, const Values& operands) {
  Value value;
  buildAs(*old.builder, old.node().origin, [&] { value = old.builder->add(op, operands); });
  return value;
}

Op withDims(Op op, const DimMap& map) {
  const auto replace = [&](std::span<Dim> dims) {
    for (Dim& dim : dims)
      if (!dim.isConstant()) dim = map(dim);
  };
  const auto replaceEach = [&](std::initializer_list<Dim*> dims) {
    for (Dim* dim : dims) replace({dim, 1});
  };
  if (auto* input = std::get_if<op::Input>(&op)) replace(input->fact.dims);
  if (auto* reshape = std::get_if<op::Reshape>(&op)) replace(reshape->dims);
  if (auto* broadcast = std::get_if<op::Broadcast>(&op)) replace(broadcast->dims);
  if (auto* slice = std::get_if<op::Slice>(&op)) replaceEach({&slice->start, &slice->length});
  if (auto* pad = std::get_if<op::Pad>(&op)) replaceEach({&pad->before, &pad->after});
  if (auto* symbolic = std::get_if<op::Symbolic>(&op))
    for (Ratio& value : symbolic->values) replaceEach({&value.numerator});
  if (auto* call = std::get_if<op::Call>(&op)) {
    Routine routine = *call->routine;
    for (Fact& result : routine.results) replace(result.dims);
    call->routine = std::make_shared<const Routine>(std::move(routine));
  }
  return op;
}

Op withTime(const Op& op, const Dim& time) {
  return translated(op, {}, [&](const Dim&) { return time; });
}

}  // namespace pulsify
