#include "engine/passes/rewrite.h"

namespace pulsify {
namespace {

Op translated(Op op, const Rule& rule, const DimMap& dims) {
  if (auto* carry = std::get_if<op::Carry>(&op))
    carry->body = std::make_shared<const Graph>(rewrite(*carry->body, rule, dims));
  return dims ? withDims(std::move(op), dims) : op;
}

}  // namespace

Graph rewrite(const Graph& graph, const Rule& rule, const DimMap& dims) {
  const auto translate = [&](const Op& op) { return translated(op, rule, dims); };
  Builder builder;
  Rewriter rewriter(graph, builder);
  for (const Wire input : graph.inputs)
    rewriter.record(input, builder.input(std::get<op::Input>(translate(graph.producer(input).op)).fact));
  for (const Node& node : graph.nodes()) {
    if (node.as<op::Input>()) continue;
    buildAs(builder, node.origin, [&] {
      const std::optional<Value> replacement = rule && node.outputCount == 1 ? rule(rewriter, node) : std::nullopt;
      const Values results =
          replacement ? Values{*replacement} : builder.addAll(translate(node.op), rewriter.operandsOf(node));
      for (int i = 0; i < node.outputCount; i++) rewriter.record(node.output + i, results[i]);
    });
  }
  Values outputs;
  for (const Wire output : graph.outputs) outputs.push_back(rewriter[output]);
  return builder.finish(outputs);
}

Rewriter::Rewriter(const Graph& source, Builder& builder)
    : source_(source), builder_(builder), readers_(source.readers()), values_(source.wireCount()) {}

Values Rewriter::operandsOf(const Node& node) const { return permuted(values_, node.inputs); }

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
