#include "engine/import/onnx/operation.h"

#include "engine/compose/arithmetic.h"
#include "engine/import/onnx/scope.h"

namespace pulsify::onnx {
namespace {

const char* nameOf(AttributeType type) {
  constexpr const char* kNames[] = {"a float", "an integer",       "a string",           "a tensor",
                                    "a graph", "a list of floats", "a list of integers", "a list of strings"};
  return kNames[static_cast<int>(type) - 1];
}

Tensor scalarAt(const Operation& node, int input) {
  Tensor value = valueOf(node[input]);
  check(value.size() == 1, Code::InvalidInput, "input {} must be one number, but has dims {}", input, value.shape());
  return value;
}

}  // namespace

Value Item::value() const {
  require(isTensor(), sequence ? "a sequence stands where a tensor must" : "a tensor that is needed is missing");
  return tensor;
}

Value Item::castTo(Type type) const { return type == Type::Float32 && asFloat.builder ? asFloat : cast(value(), type); }

Operation::Operation(Scope& scope, const FileNode& node, Items inputs)
    : scope_(scope), node_(node), inputs_(std::move(inputs)), outputs_(node.outputs.size()) {}

Builder& Operation::builder() const { return scope_.lowering().builder; }

const Item& Operation::item(int input) const {
  require(has(input), "it needs input {}, which is missing", input);
  return inputs_[input];
}

Value Operation::ranked(int input, int rank) const {
  const Value value = (*this)[input];
  check(value.rank() == rank, Code::InvalidInput, "input {} must have {} axes, but has dims {}", input, rank,
        value.dims());
  return value;
}

std::optional<Value> Operation::optional(int input) const {
  if (!has(input)) return {};
  return (*this)[input];
}

Values Operation::operands(int first) const {
  Values values{(*this)[first]};
  for (int input = first + 1; input < inputCount(); input++) values.push_back((*this)[input]);
  return values;
}

int64_t Operation::integerAt(int input) const { return scalarAt(*this, input).integer(0); }

double Operation::realAt(int input) const { return scalarAt(*this, input).real(0); }

const Attribute* Operation::find(std::string_view name) const {
  for (const Attribute& attribute : node_.attributes) {
    if (attribute.name == name) return attribute.reference.empty() ? &attribute : scope_.argument(attribute.reference);
  }
  return nullptr;
}

const Attribute& Operation::required(const char* name, AttributeType type) const {
  const Attribute* attribute = find(name);
  require(attribute, "it needs the attribute '{}'", name);
  require(attribute->type == type && (type != AttributeType::TENSOR || attribute->tensor) &&
              (type != AttributeType::GRAPH || attribute->graph),
          "the attribute '{}' must be {}", name, nameOf(type));
  return *attribute;
}

const Attribute& Operation::list(const char* name, AttributeType type) const {
  static const Attribute empty;
  return has(name) ? required(name, type) : empty;
}

int64_t Operation::integer(const char* name) const { return required(name, AttributeType::INT).integers[0]; }

int64_t Operation::integer(const char* name, int64_t fallback) const { return has(name) ? integer(name) : fallback; }

double Operation::real(const char* name) const { return required(name, AttributeType::FLOAT).reals[0]; }

double Operation::real(const char* name, double fallback) const { return has(name) ? real(name) : fallback; }

std::string_view Operation::string(const char* name) const { return required(name, AttributeType::STRING).texts[0]; }

int placeAmong(std::string_view choices, std::string_view word) {
  for (int place = 0; !choices.empty(); place++) {
    const std::string_view choice = choices.substr(0, choices.find(' '));
    if (choice == word) return place;
    choices.remove_prefix(std::min(choice.size() + 1, choices.size()));
  }
  return -1;
}

int Operation::choice(const char* name, std::string_view choices) const {
  if (!has(name) || string(name).empty()) return 0;
  const int place = placeAmong(choices, string(name));
  require(place >= 0, "the attribute '{}' is '{}', and must be one of: {}", name, string(name), choices);
  return place;
}

const Ints& Operation::integers(const char* name) const { return list(name, AttributeType::INTS).integers; }

const std::vector<double>& Operation::reals(const char* name) const { return list(name, AttributeType::FLOATS).reals; }

const Names& Operation::strings(const char* name) const { return list(name, AttributeType::STRINGS).texts; }

Ints Operation::integers(const char* name, int count, int64_t fallback) const {
  Ints values = integers(name);
  if (values.empty()) values.assign(count, fallback);
  require(sizeOf(values) == count, "the attribute '{}' is {}, and must have {} numbers", name, values, count);
  return values;
}

Ints Operation::integersOr(const char* name, int input) const {
  return has(input) ? valueOf((*this)[input]).integers() : integers(name);
}

Item Operation::tensor(const char* name) const {
  return scope_.constant(*required(name, AttributeType::TENSOR).tensor);
}

const FileGraph& Operation::graph(const char* name) const {
  const Attribute& attribute = required(name, AttributeType::GRAPH);
  // The slots of a caller's graph belong to another scope.
  for (const Attribute& own : node_.attributes) {
    if (&own == &attribute) return *attribute.graph;
  }
  fail(Code::Unsupported, "its '{}' is a graph that is passed to a function; inline the function", name);
}

Value Operation::give(int output, Item item) {
  if (output < outputCount()) outputs_[output] = std::move(item);
  return outputs_[0].tensor;
}

Value Operation::giveAll(const Values& values) {
  for (int i = 0; i < sizeOf(values); i++) give(i, values[i]);
  return outputs_[0].tensor;
}

Value Operation::giveAll(const Items& items) {
  require(sizeOf(items) >= outputCount(), "it has {} outputs, but its body gives {}", outputCount(), items.size());
  for (int i = 0; i < sizeOf(items); i++) give(i, items[i]);
  return outputs_[0].tensor;
}

}  // namespace pulsify::onnx
