// Reads a square wire, which has one time axis for queries i and one for keys j, as a function of the offset j - i.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

/// A wire, and where the queries and the keys lie on it. Where it has no time on one of them, it is broadcast there.
struct Square {
  Value value;
  int query, key;

  bool hasTime(int axis) const { return !value.dims()[axis].isConstant(); }
  bool isWhole() const { return hasTime(query) && hasTime(key); }
  /// An operand, if its node computes each pair of a query and a key from the operand's same pair.
  std::optional<Square> operand(int index) const;
  /// Tells squares of one graph apart.
  std::pair<Wire, int> id() const { return {value.wire, key}; }
};

/// Square wires that lie deeper than this below a sum over keys are not followed.
inline constexpr int kDeepestSquare = 200;

/// at + slope * (j - i)
struct Line {
  double at, slope;
};

/// The wire as a line, if it is computed from positions alone and is one.
std::optional<Line> lineOf(Square x);
/// For a comparison of a with b, the line that a - b is, as for `j <= i + 2`.
std::optional<Line> comparedLineOf(Square x);

/// For the top left corner of a constant [n, n] buffer that has one value on each diagonal: those values, for the
/// offsets from 1 - n to n - 1 along the keys' axis. The queries' axis has length 1.
std::optional<Tensor> diagonalsOf(Square x);

}  // namespace pulsify
