#include "engine/passes/rewrite.h"

namespace pulsify {
namespace {

void replaceTime(Dims& dims, const Dim& time) {
  for (const int axis : timeAxesOf(dims)) dims[axis] = time;
}

Graph rebuild(const Graph& graph, const Rule& rule, const std::function<Op(const Op&)>& translate) {
  Builder builder;
  Rewriter rewriter(graph, builder);
  for (const Wire input : graph.inputs)
    rewriter.record(input, builder.input(std::get<op::Input>(translate(graph.producer(input).op)).fact));
  for (const Node& node : graph.nodes()) {
    if (node.as<op::Input>()) continue;
    buildAs(builder, node.origin, [&] {
      const std::optional<Value> replacement = rule && node.outputCount == 1 ? rule(rewriter, node) : std::nullopt;
      const Values results = replacement ? Values{*replacement} : builder.addAll(translate(node.op), rewriter.operandsOf(node));
      for (int i = 0; i < node.outputCount; i++) rewriter.record(node.output + i, results[i]);
    });
  }
  Values outputs;
  for (const Wire output : graph.outputs) outputs.push_back(rewriter[output]);
  return builder.finish(outputs);
}

}  // namespace

Rewriter::Rewriter(const Graph& source, Builder& builder)
    : source_(source), builder_(builder), readers_(source.readers()), values_(source.wireCount()) {}

Values Rewriter::operandsOf(const Node& node) const { return permuted(values_, node.inputs); }

void Rewriter::record(Wire wire, Value value) {
  values_[wire] = value;
  uses_.resize(builder_.graph().wireCount());
  uses_[value.wire] += sizeOf(readers_[wire]);
}

Graph rewrite(const Graph& graph, const Rule& rule) {
  return rebuild(graph, rule, [&](Op op) {
    if (auto* carry = std::get_if<op::Carry>(&op)) carry->body = std::make_shared<const Graph>(rewrite(*carry->body, rule));
    return op;
  });
}

Value rebuilt(Value old, const Op& op, const Values& operands) {
  Value value;
  buildAs(*old.builder, old.node().origin, [&] { value = old.builder->add(op, operands); });
  return value;
}

Op withTime(Op op, const Dim& time) {
  if (auto* input = std::get_if<op::Input>(&op)) replaceTime(input->fact.dims, time);
  if (auto* reshape = std::get_if<op::Reshape>(&op)) replaceTime(reshape->dims, time);
  if (auto* broadcast = std::get_if<op::Broadcast>(&op)) replaceTime(broadcast->dims, time);
  if (auto* carry = std::get_if<op::Carry>(&op))
    carry->body = std::make_shared<const Graph>(rebuild(*carry->body, {}, [&](const Op& inner) { return withTime(inner, time); }));
  if (auto* call = std::get_if<op::Call>(&op)) {
    Routine routine = *call->routine;
    for (Fact& result : routine.results) replaceTime(result.dims, time);
    call->routine = std::make_shared<const Routine>(std::move(routine));
  }
  return op;
}

}  // namespace pulsify
