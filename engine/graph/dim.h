// The length of an axis: a number, or a function of T, the length of the streamed inputs.
//
// T is the only symbol, since a graph is lowered once every other dim is known. A Dim is exact for every T >= 0.
// There is no prover: past some T a length is linear plus periodic, so two are compared by evaluating one period.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/base/integers.h"

namespace pulsify {

/// From T = `from` on, a Dim grows by `step` whenever T grows by `period`.
struct Trend {
  int64_t from = 0;
  int64_t period = 1;
  int64_t step = 0;

  double slope() const { return static_cast<double>(step) / static_cast<double>(period); }
};

class Dim {
 public:
  Dim(int64_t value = 0) : offset_(value) {}  // NOLINT(google-explicit-constructor): a number is a Dim
  static Dim time();

  bool isConstant() const { return !term_; }
  /// The number. Throws Code::NotStreamable for a Dim that depends on T.
  int64_t value() const;
  int64_t at(int64_t time) const;
  /// The same function of another length, which takes the place of T.
  Dim over(const Dim& length) const;

  /// Bounds that hold for every T. They may be loose, or infinite.
  double least() const;
  double most() const;
  /// Empty if the Dim is not linear plus periodic, such as T * T.
  std::optional<Trend> trend() const;
  bool grows() const;
  /// The value that the Dim has for all large T, if it has one.
  std::optional<int64_t> eventually() const;
  /// The number, if the Dim is the same for all T >= 1; otherwise the Dim itself.
  Dim settled() const;

  /// The same expression. See also `agree`.
  bool operator==(const Dim& other) const;
  bool operator==(int64_t number) const { return !term_ && offset_ == number; }

  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  friend Dim floorDiv(const Dim& a, int64_t divisor);
  friend Dim min(const Dim& a, const Dim& b);
  friend void describe(std::string& out, const Dim& dim);

 private:
  struct Term;
  static Dim of(Term term);

  // scale_ * term_ + offset_
  std::shared_ptr<const Term> term_;
  int64_t scale_ = 0;
  int64_t offset_ = 0;
};

using Dims = std::vector<Dim>;

Dim operator+(const Dim& a, const Dim& b);
Dim operator*(const Dim& a, const Dim& b);
Dim operator-(const Dim& a);
Dim operator-(const Dim& a, const Dim& b);
/// For a positive divisor.
Dim floorDiv(const Dim& a, int64_t divisor);
Dim ceilDiv(const Dim& a, int64_t divisor);
/// A bound of 10^9 or more on a Dim that depends on T means "no bound".
Dim min(const Dim& a, const Dim& b);
Dim max(const Dim& a, const Dim& b);
/// a / b, if that is one whole number for all large T or `b` is a positive number (then it is rounded down).
std::optional<Dim> quotient(const Dim& a, const Dim& b);

/// Whether a and b are equal for all large T.
bool agree(const Dim& a, const Dim& b);
/// Whether they are equal again and again as T grows, as are the lengths of a model that needs T to be even.
bool meet(const Dim& a, const Dim& b);
/// Whether a >= b for every T. It may say no where finding out would take long.
bool neverBelow(const Dim& a, const Dim& b);
/// A start and a period from which all of `dims` repeat, if they have one.
std::optional<Trend> commonTrend(std::span<const Dim> dims);
/// Whether `dim` is nowhere less than it is for a smaller T.
bool neverShrinks(const Dim& dim);

Dim volumeOf(std::span<const Dim> dims);
Dims dimsOf(const Ints& shape);
/// The numbers. Throws as `Dim::value` does.
Ints shapeOf(const Dims& dims);
/// The axes whose dims depend on T.
Axes timeAxesOf(const Dims& dims);
/// The first of them, or -1.
int timeAxisOf(const Dims& dims);

}  // namespace pulsify
