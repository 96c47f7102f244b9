// The primitives. Every operator of every file format is composed from these.
//
// Operands that broadcast have the same rank already. Axes are never negative. Unless it says otherwise, a primitive
// keeps its operand's rank, and each axis keeps its place.
#pragma once

#include <array>
#include <functional>
#include <limits>
#include <variant>

#include "engine/base/function.h"
#include "engine/base/tensor.h"
#include "engine/graph/dim.h"

namespace pulsify {

class Graph;

/// What is known of a wire before it runs.
struct Fact {
  Type type = Type::Float32;
  Dims dims;

  int rank() const { return sizeOf(dims); }
  bool operator==(const Fact&) const = default;
};

enum class PadMode : uint8_t { Constant, Edge, Reflect };

/// One element of a tensor that is computed from shapes.
struct Ratio {
  Dim numerator;
  int64_t denominator = 1;
  bool operator==(const Ratio&) const = default;
};

/// A plain C++ function over dense tensors, for the rare operator that the other primitives cannot express.
struct Routine {
  std::vector<Fact> results;
  /// How many leading axes, the same in every operand and result, hold independent problems. Time may lie on them.
  int batchAxes = 0;
  /// Fills `results`, which come zeroed. May throw an Error.
  std::function<void(std::span<const Tensor> operands, std::span<const Tensor> results)> compute;
  /// Its results differ from one call to the next, as random draws do, so it is not folded.
  bool varies = false;
};

namespace op {

// Sources.

struct Input {
  Fact fact;
  bool operator==(const Input&) const { return false; }
};

struct Constant {
  Tensor value;
  bool operator==(const Constant&) const = default;
};

/// A small tensor whose elements depend on T.
struct Symbolic {
  Type type;
  Ints shape;
  std::vector<Ratio> values;
  bool operator==(const Symbolic&) const = default;
};

/// 0, 1, ..., length - 1, as Int64.
struct Position {
  Dim length;
  bool operator==(const Position&) const = default;
};

// Views, which move no data.

struct Transpose {
  Axes order;  ///< For each axis of the result, the operand's.
  bool operator==(const Transpose&) const = default;
};

struct Reshape {
  Dims dims;
  bool operator==(const Reshape&) const = default;
};

struct Broadcast {
  Dims dims;
  bool operator==(const Broadcast&) const = default;
};

struct Slice {
  int axis;
  Dim start, length;
  int64_t step = 1;
  bool operator==(const Slice&) const = default;
};

/// result[..., i, ..., k] = operand[..., i * stride + k * dilation, ...], for a new last axis of `size`.
struct Window {
  int axis;
  int64_t size, stride = 1, dilation = 1;

  int64_t span() const { return (size - 1) * dilation + 1; }
  bool operator==(const Window&) const = default;
};

// Copies.

struct Concat {
  int axis;
  bool operator==(const Concat&) const = default;
};

/// Pads time. Padding on any other axis is a Concat.
struct Pad {
  int axis;
  Dim before, after;
  PadMode mode = PadMode::Constant;
  double value = 0;
  int64_t shortest = 0;  ///< An operand with fewer frames has no result.
  bool operator==(const Pad&) const = default;
};

/// result[..., i, ...] = data[..., indices[..., i, ...], ...]. On the other axes data and Int64 indices broadcast.
struct Gather {
  int axis;
  bool operator==(const Gather&) const = default;
};

// Arithmetic.

struct Map {
  Function function;
  Type to = Type::Float32;  ///< For Cast.
  bool operator==(const Map&) const = default;
};

/// The reduced axes stay, with length 1.
struct Reduce {
  Reduction reduction;
  Axes axes;
  bool operator==(const Reduce&) const = default;
};

/// In Float32.
struct Softmax {
  int axis;
  bool operator==(const Softmax&) const = default;
};

/// A layer normalisation over `axes`, in Float32, whose further operands are a constant scale and a constant bias. Only
/// `optimise` makes one, so the passes before it and the pulsifier see the formula.
struct Normalize {
  Axes axes;
  float epsilon;
  bool centres;
  bool operator==(const Normalize&) const = default;
};

/// The sum over `axes` of a * b, in Float32; the axes stay, with length 1. Both operands have each summed axis whole.
/// Passes fuse more into it, as further operands in this order: a constant bias, a constant slope, a residual.
struct Contract {
  Axes axes;
  bool bias = false;
  bool slope = false;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
  Residual residual = Residual::None;
  bool sparse = false;  ///< A hint that many elements of the computed operand are zero.

  bool activates() const { return slope || low != Contract{}.low || high != Contract{}.high; }
  bool operator==(const Contract&) const = default;
};

/// Along the last axis but one, in Float32. The last axis has length 1 for reals, and 2 for complex numbers.
struct Fft {
  Transform transform;
  int64_t size;
  bool operator==(const Fft&) const = default;
};

// State that is handed along an axis.

/// result[i] = decay * result[i - 1] + operand[i], from zero.
struct Accumulate {
  int axis;
  double decay = 1;
  bool operator==(const Accumulate&) const = default;
};

/// Operands: the gates' inputs [steps, directions, batch, gates * hidden]; constant weights [directions,
/// gates * hidden, hidden] and bias [directions, hidden]; the first states [directions, batch, hidden], one for a GRU
/// and two for an LSTM. Results: the hidden states [steps, directions, batch, hidden], and the last states.
struct Recur {
  Cell cell;
  std::array<bool, 2> backward{};
  bool operator==(const Recur&) const = default;
};

/// Runs `body` once for each index of the sequences' first axis. Operands, and the body's inputs, are the states, the
/// sequences, and values that stay the same. Results, and the body's outputs, are the states, then sequences.
struct Carry {
  std::shared_ptr<const Graph> body;
  int states, sequences;
  bool operator==(const Carry&) const = default;
};

struct Call {
  std::shared_ptr<const Routine> routine;
  bool operator==(const Call&) const = default;
};

}  // namespace op

using Op = std::variant<op::Input, op::Constant, op::Symbolic, op::Position, op::Transpose, op::Reshape, op::Broadcast,
                        op::Slice, op::Window, op::Concat, op::Pad, op::Gather, op::Map, op::Reduce, op::Softmax,
                        op::Normalize, op::Contract, op::Fft, op::Accumulate, op::Recur, op::Carry, op::Call>;

}  // namespace pulsify
