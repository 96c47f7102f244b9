#include "engine/import/tensorflow/operation.h"

#include "engine/base/limits.h"

namespace pulsify::tensorflow {
namespace {

Tensor scalarAt(const Operation& op, int input) {
  Tensor value = valueOf(op[input]);
  require(value.size() == 1, "input {} must be one number, but has dims {}", input, value.shape());
  return value;
}

}  // namespace

Value Item::as(Kind wanted) const {
  check(kind != Kind::Complex || wanted == kind, Code::Unsupported,
        "it is not supported for complex numbers. Take their Real and Imag parts first");
  require(kind == wanted && value.builder, "it reads a tensor or an array that has no value");
  return value;
}

const Item& Operation::item(int input) const {
  require(input >= 0 && input < inputCount(), "it has only {} inputs", inputCount());
  return inputs[input];
}

Value Operation::ranked(int input, int rank) const {
  const Value x = (*this)[input];
  check(x.rank() == rank, Code::InvalidInput, "input {} must have {} axes, but has dims {}", input, rank, x.dims());
  return x;
}

Values Operation::operands(int count) const {
  Values values{(*this)[0]};
  for (int i = 1; i < count; i++) values.push_back((*this)[i]);
  return values;
}

int64_t Operation::integerAt(int input) const { return scalarAt(*this, input).integer(0); }
double Operation::realAt(int input) const { return scalarAt(*this, input).real(0); }
Ints Operation::integersAt(int input) const { return shapeOf(dimsAt(input)); }

Dims Operation::dimsAt(int input) const {
  const Value list = (*this)[input];
  const int64_t count = volumeOf(list.dims()).value();
  check(count <= limits::kParts, Code::Limit, "input {} lists {} sizes, and the most is {}", input, count,
        limits::kParts);
  return elementsOf(list);
}

Dims Operation::dimsAt(int input, int count) const {
  Dims dims = dimsAt(input);
  check(sizeOf(dims) == count, Code::InvalidInput, "input {} must have {} elements, but is {}", input, count, dims);
  return dims;
}

int Operation::variant() const { return node.placeIn(node.known->names); }

Value Operation::give(const Item& output) {
  outputs.push_back(output);
  return {};
}

const Operator* findOperator(const FileNode& node) {
  for (const Operators table : {flowOperators(), arithmeticOperators(), shapeOperators(), layerOperators(),
                                audioOperators(), complexOperators()}) {
    for (const Operator& row : table) {
      if (node.is(row.names)) return &row;
    }
  }
  return nullptr;
}

Value computedAs(Value x, Type type) {
  x = cast(x, type);
  return type == Type::Float16 ? cast(x, Type::Float32) : x;
}

}  // namespace pulsify::tensorflow
