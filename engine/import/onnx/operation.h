// What an operator's lowering sees of its node, and the tables that list the lowerings.
//
//   Value leakyRelu(Operation& node) {
//     return map(Function::Leaky, {node[0], scalarLike(node[0], node.real("alpha", 0.01))});
//   }
//   constexpr Operator kOperators[] = {{"LeakyRelu", leakyRelu, Streams::Always}};
//
// Every accessor checks what the file holds, and whatever is thrown is blamed on the node.
#pragma once

#include "engine/import/onnx/file.h"

namespace pulsify::onnx {

class Operation;
class Scope;

/// What an operator does with a time axis. It is for docs/operators.md: the pulsifier looks only at primitives.
enum class Streams : uint8_t {
  Always,      ///< It treats each element alike, or only moves axes.
  AlongTime,   ///< It streams even where it works along time.
  BesideTime,  ///< It streams unless it works along time.
  Never,       ///< It needs the whole of its operand.
};

/// An enumerator that tells apart the operators which share a lowering.
struct Variant {
  constexpr Variant(auto choice) : value(static_cast<uint8_t>(choice)) {}  // NOLINT(google-explicit-constructor)
  uint8_t value;
};

struct Operator {
  const char* name;
  /// Returns the first output. Others are given with `Operation::give`.
  Value (*lower)(Operation&);
  Streams streams;
  Variant variant = 0;
};

using Operators = std::span<const Operator>;

/// What a name in a graph stands for: a tensor, a sequence of them, or nothing. An optional is what it holds.
struct Item {
  Value tensor;
  std::shared_ptr<const Values> sequence;
  DataType stored = DataType::UNDEFINED;  ///< The file's type for the tensor, where that may differ from the engine's.
  Value asFloat;  ///< Of a quantised tensor: the Float32 that it was cast from, which saves casting it back.

  bool isTensor() const { return tensor.builder != nullptr; }
  bool exists() const { return isTensor() || sequence; }
  /// The tensor. Throws if it is something else.
  Value value() const;
  Value castTo(Type type) const;
};

using Items = std::vector<Item>;

/// One node that is being lowered. Float16 tensors arrive, and are to leave, as Float32.
class Operation {
 public:
  Operation(Scope& scope, const FileNode& node, Items inputs);

  Builder& builder() const;
  Scope& scope() const { return scope_; }
  /// The version of the node's domain.
  int opset() const { return node_.opset; }
  template <class T>
  T variant() const {
    return static_cast<T>(node_.known->variant.value);
  }

  // Operands.

  int inputCount() const { return sizeOf(inputs_); }
  bool has(int input) const { return input < inputCount() && inputs_[input].exists(); }
  /// A tensor that must be there.
  Value operator[](int input) const { return item(input).value(); }
  /// Likewise, with this many axes.
  Value ranked(int input, int rank) const;
  std::optional<Value> optional(int input) const;
  /// The tensors from `first` on, of which there must be one at least.
  Values operands(int first = 0) const;
  const Item& item(int input) const;
  const Items& items() const { return inputs_; }
  /// The one element of an operand that decides the shape of the graph; see `valueOf`.
  int64_t integerAt(int input) const;
  double realAt(int input) const;

  // Attributes. Those without a fallback must be there.

  bool has(const char* name) const { return find(name) != nullptr; }
  int64_t integer(const char* name) const;
  int64_t integer(const char* name, int64_t fallback) const;
  bool flag(const char* name, bool fallback = false) const { return integer(name, fallback) != 0; }
  double real(const char* name) const;
  double real(const char* name, double fallback) const;
  /// Any bytes. They live as long as the model.
  std::string_view string(const char* name) const;
  /// The place of the attribute's value among `choices`, which spaces separate. The first is the default.
  int choice(const char* name, std::string_view choices) const;
  /// A list that is left out is empty.
  const Ints& integers(const char* name) const;
  const std::vector<double>& reals(const char* name) const;
  const Names& strings(const char* name) const;
  /// Exactly `count` integers, which are all `fallback` if the list is left out.
  Ints integers(const char* name, int count, int64_t fallback) const;
  /// A list that was an attribute in early opsets and is an operand in later ones.
  Ints integersOr(const char* name, int input) const;
  Item tensor(const char* name) const;
  const FileGraph& graph(const char* name) const;

  // Results.

  int outputCount() const { return sizeOf(outputs_); }
  /// Whether anything reads this output.
  bool wants(int output) const { return output < outputCount() && node_.outputs[output] != kNoSlot; }
  /// Sets an output, if the node has it. Returns the first output, for the lowering to return.
  Value give(int output, Item item);
  Value give(int output, Value value) { return give(output, Item{value}); }
  Value giveAll(const Values& values);
  Value giveAll(const Items& items);
  const Items& outputs() const { return outputs_; }

  /// The attribute, or null. Within a function it may be the caller's.
  const Attribute* find(std::string_view name) const;

 private:
  const Attribute& required(const char* name, AttributeType type) const;
  const Attribute& list(const char* name, AttributeType type) const;

  Scope& scope_;
  const FileNode& node_;
  Items inputs_, outputs_;
};

/// The place of `word` among `choices`, which spaces separate, or -1.
int placeAmong(std::string_view choices, std::string_view word);

/// Throws Code::InvalidModel unless `holds`.
template <class... T>
void require(bool holds, const char* pattern, const T&... values) {
  if (!holds) fail(Code::InvalidModel, pattern, values...);
}

}  // namespace pulsify::onnx
