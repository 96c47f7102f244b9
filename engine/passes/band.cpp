#include "engine/passes/band.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/compose/shape.h"

namespace pulsify {
namespace {

constexpr int64_t kWidest = int64_t{1} << 16;
/// An offset that no stream reaches.
constexpr double kFar = 1e15;
/// A score this far below another has a weight of exactly 0 in float32.
constexpr double kUnderflow = 110;

struct Bounds {
  double low, high;
  /// Whether the bounds rest on scores being moderate. Such bounds decide no comparison.
  bool assumed = false;

  bool is(double value) const { return low == value && high == value; }
  bool excludesZero() const { return low > 0 || high < 0; }
};

constexpr Bounds kUnknown{-1e30, 1e30}, kScore{-1000, 1000, true}, kEither{0, 1};

Bounds spanning(std::span<const double> values, bool assumed = false) {
  if (values.empty() || std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return kUnknown;
  const auto [low, high] = std::ranges::minmax(values);
  return {low, high, assumed};
}

Bounds either(Bounds a, Bounds b) { return {std::min(a.low, b.low), std::max(a.high, b.high), a.assumed || b.assumed}; }

/// For a function that only rises or only falls in each operand.
Bounds atCorners(Bounds a, Bounds b, double (*f)(double, double)) {
  return spanning(std::array{f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)},
                  a.assumed || b.assumed);
}

Bounds truth(bool always, bool never) { return {always ? 1.0 : 0.0, never ? 0.0 : 1.0}; }

Bounds compared(Function function, Bounds a, Bounds b) {
  if (a.assumed || b.assumed) return kEither;
  if (function == Function::Less) return truth(a.high < b.low, a.low >= b.high);
  if (function == Function::LessEqual) return truth(a.high <= b.low, a.low > b.high);
  return truth(a.is(b.low) && b.is(a.low), a.high < b.low || b.high < a.low);
}

Bounds scaled(Bounds a, Bounds b, double (*f)(double, double)) {
  const auto isModerate = [](Bounds x) { return x.low >= kScore.low && x.high <= kScore.high; };
  const Bounds exact = atCorners(a, b, f);
  return exact.assumed && isModerate(a) && isModerate(b) && !isModerate(exact) ? kScore : exact;
}

Bounds unknownOf(Type type) { return type == Type::Bool ? kEither : kUnknown; }

Bounds ofMap(Function function, Type type, const std::vector<Bounds>& x) {
  using enum Function;
  const Bounds a = x[0], b = x[x.size() > 1 ? 1 : 0];
  const auto least = [](Bounds p, Bounds q) { return atCorners(p, q, std::fmin); };
  const auto most = [](Bounds p, Bounds q) { return atCorners(p, q, std::fmax); };
  const bool isBool = type == Type::Bool;
  if (isComparison(function)) return compared(function, a, b);
  switch (function) {
    case Cast:
      if (isBool) return a.assumed ? kEither : truth(a.excludesZero(), a.is(0));
      return isFloat(type) || a.is(0) || a.is(1) ? a : kUnknown;
    case Abs: return {std::max({0.0, a.low, -a.high}), std::max(a.high, -a.low), a.assumed};
    case Tanh: return {-1, 1};
    case Add: return atCorners(a, b, [](double p, double q) { return p + q; });
    case Sub: return atCorners(a, b, [](double p, double q) { return p - q; });
    case Mul: return a.is(0) || b.is(0) ? Bounds{0, 0} : scaled(a, b, [](double p, double q) { return p * q; });
    case Div:
      return isFloat(type) && b.excludesZero() ? scaled(a, b, [](double p, double q) { return p / q; }) : kUnknown;
    case Min: return least(a, b);
    case Max: return most(a, b);
    case Clamp: return least(most(a, b), x[2]);
    case And: return isBool ? least(a, b) : kUnknown;
    case Or: return isBool ? most(a, b) : kUnknown;
    case Xor: return isBool ? atCorners(a, b, [](double p, double q) { return std::abs(p - q); }) : kUnknown;
    case Where: return a.is(1) ? b : a.is(0) ? x[2] : either(b, x[2]);
    default: return unknownOf(type);
  }
}

/// Bounds on wires, over all the pairs whose offset lies from `first` to `last`.
class Stripe {
 public:
  Stripe(BandProver& prover, double first, double last) : prover_(prover), first_(first), last_(last) {}

  Bounds of(Square x) {
    if (const auto known = known_.find(x.id()); known != known_.end()) return known->second;
    if (depth_ == kDeepestSquare) return unknownOf(x.value.type());
    depth_++;
    const Bounds bounds = derive(x);
    depth_--;
    return known_[x.id()] = bounds;
  }

 private:
  Bounds derive(Square x) {
    const Node& node = x.value.node();
    if (const Tensor* tensor = x.value.constant()) return spanning(tensor->reals());
    if (const auto line = lineOf(x)) return ofLine(*line);
    if (!x.isWhole() || node.as<op::Contract>()) return isFloat(x.value.type()) ? kScore : unknownOf(x.value.type());
    if (const auto line = comparedLineOf(x)) return compared(node.as<op::Map>()->function, ofLine(*line), {0, 0});
    if (const auto& diagonals = prover_.diagonals(x)) return ofDiagonals(*diagonals, x.key);

    std::vector<Bounds> operands;
    for (int i = 0; i < sizeOf(node.inputs); i++) {
      const std::optional<Square> operand = x.operand(i);
      if (!operand) return unknownOf(x.value.type());
      operands.push_back(of(*operand));
    }
    if (const auto* map = node.as<op::Map>()) return ofMap(map->function, x.value.type(), operands);
    if (const auto* softmax = node.as<op::Softmax>())
      return softmax->axis == x.key && isHidden(operands[0], {x.value.operand(0), x.query, x.key}) ? Bounds{0, 0}
                                                                                                   : kEither;
    return node.isView() || node.as<op::Gather>() ? operands[0] : unknownOf(x.value.type());
  }

  Bounds ofLine(Line line) const {
    return spanning(std::array{line.at + line.slope * first_, line.at + line.slope * last_});
  }

  /// Past a buffer's last diagonals the model has no result, and the stream goes on with their values.
  Bounds ofDiagonals(const Tensor& diagonals, int axis) const {
    const int64_t middle = diagonals.shape()[axis] / 2;
    const auto index = [&](double offset) {
      return middle + std::clamp(static_cast<int64_t>(offset), -middle, middle);
    };
    Builder builder;
    return spanning(slice(builder.constant(diagonals), axis, index(first_), index(last_) + 1).constant()->reals());
  }

  /// A finite score is hidden only beside a far larger one, and every query has a key at offset 0.
  bool isHidden(Bounds score, Square scores) const {
    if (score.high == -INFINITY) return true;
    return (first_ > 0 || last_ < 0) && score.high + kUnderflow < Stripe(prover_, 0, 0).of(scores).low;
  }

  BandProver& prover_;
  double first_, last_;
  int depth_ = 0;
  std::map<std::pair<Wire, int>, Bounds> known_;
};

/// Whether `x` is zero at every offset past `reach`: ahead for a `side` of 1, and behind for -1.
bool isZeroPast(BandProver& prover, Square x, int64_t reach, double side) {
  const double near = side * static_cast<double>(reach + 1), far = side * kFar;
  return Stripe(prover, std::min(near, far), std::max(near, far)).of(x).is(0);
}

}  // namespace

bool BandProver::isZeroOutside(Square x, Band band) {
  return isZeroPast(*this, x, band.behind, -1) && isZeroPast(*this, x, band.ahead, 1);
}

std::optional<Band> BandProver::bandOf(Square weights) {
  if (!isZeroOutside(weights, {kWidest, kWidest})) return {};
  const auto reachOn = [&](double side) {
    return *std::ranges::partition_point(std::views::iota(int64_t{0}, kWidest + 1),
                                         [&](int64_t reach) { return !isZeroPast(*this, weights, reach, side); });
  };
  return Band{reachOn(-1), reachOn(1)};
}

const std::optional<Tensor>& BandProver::diagonals(Square x) {
  const auto [entry, isNew] = diagonals_.try_emplace(x.id());
  if (isNew) entry->second = diagonalsOf(x);
  return entry->second;
}

}  // namespace pulsify
