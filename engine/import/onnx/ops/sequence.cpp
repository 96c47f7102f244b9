// Sequences and optionals. They exist only while a graph is lowered: a sequence is a list of values.
#include "engine/base/limits.h"
#include "engine/import/onnx/ops/shared.h"
#include "engine/import/onnx/scope.h"

namespace pulsify::onnx {
namespace {

const Values& sequenceOf(const Item& item) {
  require(item.sequence != nullptr, "a tensor stands where a sequence must");
  return *item.sequence;
}

const Values& sequenceOf(const Operation& node) { return sequenceOf(node.item(0)); }

Value giveSequence(Operation& node, Values values, int output = 0) {
  return node.give(output, Item{.sequence = std::make_shared<const Values>(std::move(values))});
}

/// The place that an operand names, up to `last`, which is also the default.
int placeAt(const Operation& node, int input, int last) {
  const int size = sizeOf(sequenceOf(node));
  const int64_t place = node.has(input) ? node.integerAt(input) : last;
  check(place >= -size && place <= last && last >= 0, Code::InvalidInput, "a sequence of {} has no place {}", size,
        place);
  return place < 0 ? place + size : place;
}

Value at(Operation& node) { return sequenceOf(node)[placeAt(node, 1, sizeOf(sequenceOf(node)) - 1)]; }

Value insert(Operation& node) {
  Values values = sequenceOf(node);
  values.insert(values.begin() + placeAt(node, 2, sizeOf(values)), node[1]);
  return giveSequence(node, std::move(values));
}

Value erase(Operation& node) {
  Values values = sequenceOf(node);
  values.erase(values.begin() + placeAt(node, 1, sizeOf(values) - 1));
  return giveSequence(node, std::move(values));
}

Value concatenate(Operation& node) {
  check(!sequenceOf(node).empty(), Code::InvalidInput, "the sequence is empty");
  return (node.flag("new_axis") ? stack : concat)(sequenceOf(node), node.integer("axis"));
}

Value splitToSequence(Operation& node) {
  const Value x = node[0];
  const int64_t axis = node.integer("axis", 0);
  Dims sizes = node.has(1) ? elementsOf(node[1]) : Dims{1};
  const bool isEven = !node.has(1) || node[1].rank() == 0;
  if (isEven) check(sizes[0].value() > 0, Code::InvalidInput, "it cannot split into parts of {}", sizes[0]);
  const int64_t count = isEven ? ceilDiv(x.extent(axis), sizes[0].value()) : sizeOf(sizes);
  check(count <= limits::kUnrolledNodes, Code::Limit, "it splits into {} parts, and the limit is {}", count,
        limits::kUnrolledNodes);
  if (isEven) sizes = Dims(count, sizes[0]);
  Values parts;
  Dim start;
  for (const Dim& size : sizes) {
    const Value part = slice(x, axis, start, start + size);
    parts.push_back(node.has(1) || node.flag("keepdims", true) ? part : squeeze(part, {axis}));
    start = start + size;
  }
  return giveSequence(node, std::move(parts));
}

Value mapEach(Operation& node) {
  const size_t count = sequenceOf(node).size();
  std::vector<Values> results(node.outputCount());
  for (size_t i = 0; i < count; i++) {
    Items operands = node.items();
    for (Item& operand : operands) {
      if (!operand.sequence) continue;
      check(operand.sequence->size() == count, Code::InvalidInput, "its sequences differ in length");
      operand = {(*operand.sequence)[i]};
    }
    node.giveAll(node.scope().run(node.graph("body"), operands));
    for (int output = 0; output < node.outputCount(); output++)
      results[output].push_back(node.outputs()[output].value());
  }
  for (int output = 0; output < node.outputCount(); output++) giveSequence(node, std::move(results[output]), output);
  return {};
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"ConcatFromSequence", concatenate, AlongTime},
    {"Optional", [](Operation& node) { return node.give(0, node.has(0) ? node.item(0) : Item{}); }, Always},
    {"OptionalGetElement", [](Operation& node) { return node.give(0, node.item(0)); }, Always},
    {"OptionalHasElement", [](Operation& node) { return node.builder().scalar(Type::Bool, node.has(0)); }, Always},
    {"SequenceAt", at, Always},
    {"SequenceConstruct", [](Operation& node) { return giveSequence(node, node.operands()); }, Always},
    {"SequenceEmpty", [](Operation& node) { return giveSequence(node, {}); }, Always},
    {"SequenceErase", erase, Always},
    {"SequenceInsert", insert, Always},
    {"SequenceLength", [](Operation& node) { return scalarOf(node.builder(), sizeOf(sequenceOf(node))); }, Always},
    {"SequenceMap", mapEach, Always},
    {"SplitToSequence", splitToSequence, BesideTime},
};

}  // namespace

Operators sequenceOperators() { return kOperators; }

}  // namespace pulsify::onnx
