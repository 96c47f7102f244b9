// What an operator's lowering sees of its node, and the tables that list the lowerings.
//
//   constexpr Operator kOperators[] = {{"Relu6", [](Operation& op) { return clamp(op[0], 0, 6); }}};
//
// Every accessor checks what the file holds, and whatever is thrown is blamed on the node.
#pragma once

#include "engine/import/formulas.h"
#include "engine/import/tensorflow/file.h"

namespace pulsify::tensorflow {

/// What an edge carries while a graph is lowered.
struct Item {
  enum class Kind : uint8_t {
    Dead,     ///< Nothing: the edge lies on the branch that a Switch did not take.
    Tensor,   ///< Float16 is held as Float32.
    Complex,  ///< With a last axis of 2.
    Array,    ///< A TensorArray or a TensorList. Its elements are stacked, and `value` is empty until it has some.
  };

  Kind kind = Kind::Dead;
  Value value;
  Dim size;  ///< Of an array.

  /// The value. Throws if there is none, or if it is of another kind.
  Value as(Kind wanted = Kind::Tensor) const;
};

using Items = std::vector<Item>;

/// One node that is being lowered.
struct Operation {
  Builder& builder;
  const FileNode& node;
  Items inputs, outputs;

  int inputCount() const { return sizeOf(inputs); }
  const Item& item(int input) const;
  Value operator[](int input) const { return item(input).as(); }
  /// Likewise, with this many axes.
  Value ranked(int input, int rank) const;
  /// The first `count` operands, and at least one.
  Values operands(int count) const;

  // Operands that decide the shape of the graph; see `valueOf` and `elementsOf`.

  int64_t integerAt(int input) const;
  double realAt(int input) const;
  Ints integersAt(int input) const;
  Dims dimsAt(int input) const;
  /// Likewise, with exactly `count` elements.
  Dims dimsAt(int input, int count) const;

  /// The place of the node's operator among those that share its lowering.
  int variant() const;
  /// Whether a node with a `data_format` has its channels on axis 1, and not last.
  bool channelsFirst() const { return node.string("data_format").starts_with("NC"); }

  /// Appends an output, for a node that has several, or one that is no tensor. The lowering returns the result.
  Value give(const Item& output);
  Value give(Value output, Item::Kind kind = Item::Kind::Tensor) { return give(Item{kind, output}); }
};

struct Operator {
  /// The operators that share the lowering, separated by spaces.
  const char* names;
  /// Returns the one output, unless it uses `Operation::give`.
  Value (*lower)(Operation&);
};

using Operators = std::span<const Operator>;

Operators arithmeticOperators();
Operators audioOperators();
Operators complexOperators();
Operators flowOperators();
Operators layerOperators();
Operators shapeOperators();

/// What lowers `node`, or null.
const Operator* findOperator(const FileNode& node);

/// The node's own operator, or the one for complex operands.
const Operator& loweringOf(const Operation& op);

/// Gives the complex number with these parts, which broadcast.
Value giveComplex(Operation& op, Value real, Value imaginary);

/// `x` as `type`, then as the type that holds it while computing.
Value computedAs(Value x, Type type);

/// Throws Code::InvalidModel unless `holds`.
template <class... T>
void require(bool holds, const char* pattern, const T&... values) {
  if (!holds) fail(Code::InvalidModel, pattern, values...);
}

}  // namespace pulsify::tensorflow
