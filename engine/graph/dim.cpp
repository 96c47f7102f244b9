#include "engine/graph/dim.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/error.h"
#include "engine/base/limits.h"

namespace pulsify {
namespace {

constexpr int64_t kNoBound = 1'000'000'000;

struct Interval {
  double low = 0, high = 0;

  Interval operator+(Interval other) const { return {low + other.low, high + other.high}; }
  Interval operator*(double k) const {
    if (k == 0) return {};
    return k > 0 ? Interval{low * k, high * k} : Interval{high * k, low * k};
  }
  Interval operator*(Interval other) const {
    const Interval a = *this * other.low, b = *this * other.high;
    const auto finite = [](double x) { return std::isnan(x) ? 0 : x; };
    return {std::min(finite(a.low), finite(b.low)), std::max(finite(a.high), finite(b.high))};
  }
};

/// A trend with the start and the period that serve both, and the step of `a`.
std::optional<Trend> jointTrend(const std::optional<Trend>& a, const std::optional<Trend>& b) {
  if (!a || !b) return {};
  const int64_t period = std::lcm(a->period, b->period);
  if (period > limits::kPeriod) return {};
  return Trend{std::max(a->from, b->from), period, checkedMultiply(a->step, period / a->period)};
}

/// How many T of one period make a and b equal, and that period. Dims without a trend are sampled.
std::pair<int64_t, int64_t> equalities(const Dim& a, const Dim& b) {
  const Trend ofA = jointTrend(a.trend(), b.trend()).value_or(Trend{1 << 16, 1 << 10});
  const Trend ofB = jointTrend(b.trend(), a.trend()).value_or(ofA);
  int64_t count = 0;
  if (ofA.step == ofB.step)
    for (int64_t time = ofA.from; time < ofA.from + ofA.period; time++) count += a.at(time) == b.at(time);
  return {count, ofA.period};
}

}  // namespace

struct Dim::Term {
  enum class Kind : uint8_t { Time, Sum, Product, Quotient, Min };

  Kind kind;
  Dim a, b;
  Interval range;  ///< For every T.
  std::optional<Trend> trend;
  Interval ripple;  ///< Of the value less slope * T, once the trend holds.
  int depth = 0;
  // Terms are shared, so evaluating without remembering would take exponential time.
  mutable int64_t lastTime = -1, lastValue = 0;

  static Interval rangeOf(const Dim& d) { return scaled(d, &Term::range); }
  static Interval rippleOf(const Dim& d) { return scaled(d, &Term::ripple); }
  static Interval scaled(const Dim& d, Interval Term::* field) {
    const auto offset = static_cast<double>(d.offset_);
    return (d.term_ ? (*d.term_).*field * static_cast<double>(d.scale_) : Interval{}) + Interval{offset, offset};
  }
  static bool same(const Term* x, const Term* y) {
    if (x == y) return true;
    // Deep terms that are equal without being shared are left to `agree`, which remembers values.
    return x && y && x->kind == y->kind && x->depth == y->depth && x->depth < 8 && x->a == y->a && x->b == y->b;
  }

  int64_t at(int64_t time) const {
    if (kind == Kind::Time) return time;
    if (time == lastTime) return lastValue;
    const int64_t x = a.at(time), y = b.at(time);
    lastValue = kind == Kind::Sum       ? checkedAdd(x, y)
                : kind == Kind::Product ? checkedMultiply(x, y)
                : kind == Kind::Min     ? std::min(x, y)
                                        : floorDiv(x, y);
    lastTime = time;
    return lastValue;
  }

  /// Takes the trend of `dim`, which this term equals from `from` on.
  void follow(const Dim& dim, int64_t from) {
    trend = dim.trend();
    ripple = rippleOf(dim);
    if (trend) trend->from = std::max(trend->from, from);
  }
};

Dim Dim::of(Term term) {
  term.depth = 1 + std::max(term.a.term_ ? term.a.term_->depth : 0, term.b.term_ ? term.b.term_->depth : 0);
  check(term.depth <= limits::kDimDepth, Code::Limit, "a length is computed in more than {} steps", limits::kDimDepth);
  if (term.trend && (term.trend->period > limits::kPeriod || term.trend->from > limits::kPeriod)) term.trend.reset();
  Dim dim;
  dim.term_ = std::make_shared<const Term>(std::move(term));
  dim.scale_ = 1;
  return dim;
}

Dim Dim::time() { return of({.kind = Term::Kind::Time, .range = {0, INFINITY}, .trend = Trend{.step = 1}}); }

int64_t Dim::value() const {
  check(!term_, Code::NotStreamable,
        "it needs a fixed size where it has {}, which depends on the input's length T. It would stream on frames of a "
        "fixed window",
        *this);
  return offset_;
}

Dim Dim::over(const Dim& length) const {
  if (!term_) return *this;
  using enum Term::Kind;
  const Dim a = term_->a.over(length), b = term_->b.over(length);
  const Dim term = term_->kind == Time      ? length
                   : term_->kind == Sum     ? a + b
                   : term_->kind == Product ? a * b
                   : term_->kind == Min     ? min(a, b)
                                            : floorDiv(a, b.value());
  return term * scale_ + offset_;
}

int64_t Dim::at(int64_t time) const {
  if (!term_) return offset_;
  return checkedAdd(scale_ == 1 ? term_->at(time) : checkedMultiply(scale_, term_->at(time)), offset_);
}

double Dim::least() const { return Term::rangeOf(*this).low; }
double Dim::most() const { return Term::rangeOf(*this).high; }

std::optional<Trend> Dim::trend() const {
  if (!term_) return Trend{};
  std::optional<Trend> trend = term_->trend;
  if (trend) trend->step = checkedMultiply(trend->step, scale_);
  return trend;
}

bool Dim::grows() const { return trend() ? trend()->step > 0 : std::isinf(most()); }

std::optional<int64_t> Dim::eventually() const {
  const std::optional<Trend> t = trend();
  if (!t || t->step != 0) return {};
  const int64_t first = at(t->from);
  for (int64_t i = 1; i < t->period; i++)
    if (at(t->from + i) != first) return {};
  return first;
}

Dim Dim::settled() const {
  const std::optional<int64_t> last = eventually();
  if (!last) return *this;
  for (int64_t time = 1; time < trend()->from; time++)
    if (at(time) != *last) return *this;
  return *last;
}

bool Dim::operator==(const Dim& other) const {
  return offset_ == other.offset_ && scale_ == other.scale_ && Term::same(term_.get(), other.term_.get());
}

Dim operator+(const Dim& a, const Dim& b) {
  using Term = Dim::Term;
  Dim sum = a.term_ ? a : b;
  if (a.term_ && b.term_ && Term::same(a.term_.get(), b.term_.get())) {
    sum.scale_ = checkedAdd(a.scale_, b.scale_);
    if (sum.scale_ == 0) sum.term_.reset();
  } else if (a.term_ && b.term_) {
    Term term{.kind = Term::Kind::Sum, .a = a, .b = b};
    term.a.offset_ = term.b.offset_ = 0;
    term.range = Term::rangeOf(term.a) + Term::rangeOf(term.b);
    term.ripple = Term::rippleOf(term.a) + Term::rippleOf(term.b);
    term.trend = jointTrend(a.trend(), b.trend());
    if (term.trend) term.trend->step = checkedAdd(term.trend->step, jointTrend(b.trend(), a.trend())->step);
    sum = Dim::of(std::move(term));
  }
  sum.offset_ = checkedAdd(a.offset_, b.offset_);
  return sum;
}

Dim operator*(const Dim& a, const Dim& b) {
  using Term = Dim::Term;
  if (!a.term_ && b.term_) return b * a;
  if (!b.term_) {
    if (b.offset_ == 0) return 0;
    Dim scaled = a;
    scaled.scale_ = checkedMultiply(a.scale_, b.offset_);
    scaled.offset_ = checkedMultiply(a.offset_, b.offset_);
    return scaled;
  }
  Term term{.kind = Term::Kind::Product, .a = a, .b = b, .range = Term::rangeOf(a) * Term::rangeOf(b)};
  if (const auto factor = a.eventually()) {
    term.follow(b * *factor, a.trend()->from);
  } else if (const auto other = b.eventually()) {
    term.follow(a * *other, b.trend()->from);
  } else if (a.trend() && b.trend() && a.trend()->step == 0 && b.trend()->step == 0) {
    term.trend = jointTrend(a.trend(), b.trend());
    term.ripple = Term::rippleOf(a) * Term::rippleOf(b);
  }
  return Dim::of(std::move(term));
}

Dim operator-(const Dim& a) { return a * -1; }
Dim operator-(const Dim& a, const Dim& b) { return a + -b; }

Dim floorDiv(const Dim& a, int64_t divisor) {
  using Term = Dim::Term;
  invariant(divisor > 0, "a divisor is positive");
  if (!a.term_) return floorDiv(a.offset_, divisor);
  // The canonical form has no common factor, and an offset below the divisor.
  const int64_t common = std::gcd(a.scale_ % divisor, divisor), whole = floorDiv(a.offset_, divisor);
  Dim rest = a;
  rest.scale_ /= common;
  rest.offset_ = (a.offset_ % divisor + (a.offset_ % divisor < 0 ? divisor : 0)) / common;
  divisor /= common;
  if (divisor == 1) return rest + whole;
  if (const Term& inner = *rest.term_; inner.kind == Term::Kind::Quotient && rest.scale_ == 1)
    return floorDiv(inner.a + inner.b * rest.offset_, checkedMultiply(inner.b.offset_, divisor)) + whole;

  const auto by = static_cast<double>(divisor);
  Term term{.kind = Term::Kind::Quotient, .a = rest, .b = divisor, .trend = rest.trend()};
  term.range = {std::floor(rest.least() / by), std::floor(rest.most() / by)};
  term.ripple = Term::rippleOf(rest) * (1 / by) + Interval{-1, 0};
  if (term.range.low == term.range.high) return Dim(static_cast<int64_t>(term.range.low)) + whole;
  if (term.trend) {
    const int64_t shared = std::gcd(term.trend->step % divisor, divisor);
    term.trend->period = checkedMultiply(term.trend->period, divisor / shared);
    term.trend->step /= shared;
  }
  return Dim::of(std::move(term)) + whole;
}

Dim ceilDiv(const Dim& a, int64_t divisor) {
  return a.isConstant() ? ceilDiv(a.value(), divisor) : floorDiv(a + (divisor - 1), divisor);
}

Dim min(const Dim& a, const Dim& b) {
  using Term = Dim::Term;
  if (Term::same(a.term_.get(), b.term_.get()) && a.scale_ == b.scale_) return a.offset_ < b.offset_ ? a : b;
  if (a.most() <= b.least() || (!b.term_ && b.offset_ >= kNoBound)) return a;
  if (b.most() <= a.least() || (!a.term_ && a.offset_ >= kNoBound)) return b;

  Term term{.kind = Term::Kind::Min, .a = a, .b = b};
  term.range = {std::min(a.least(), b.least()), std::min(a.most(), b.most())};
  const auto ofA = jointTrend(a.trend(), b.trend()), ofB = jointTrend(b.trend(), a.trend());
  if (ofA && ofA->step == ofB->step) {
    const Interval x = Term::rippleOf(a), y = Term::rippleOf(b);
    term.trend = ofA;
    term.ripple = {std::min(x.low, y.low), std::min(x.high, y.high)};
  } else if (ofA) {
    const Dim &slow = ofA->step < ofB->step ? a : b, &fast = ofA->step < ofB->step ? b : a;
    const double crossing =
        (Term::rippleOf(slow).high - Term::rippleOf(fast).low) / std::abs(ofA->slope() - ofB->slope());
    term.follow(slow, std::max(ofA->from, static_cast<int64_t>(std::clamp(crossing + 1, 0.0, 1e18))));
  }
  return Dim::of(std::move(term));
}

Dim max(const Dim& a, const Dim& b) {
  return a.isConstant() && b.isConstant() ? Dim(std::max(a.value(), b.value())) : -min(-a, -b);
}

std::optional<Dim> quotient(const Dim& a, const Dim& b) {
  if (b.isConstant()) return b.value() > 0 ? std::optional(floorDiv(a, b.value())) : std::nullopt;
  constexpr int64_t kLarge = int64_t{1} << 20;
  if (b.at(kLarge) <= 0) return {};
  const Dim ratio = a.at(kLarge) / b.at(kLarge);
  return meet(a, b * ratio) ? std::optional(ratio) : std::nullopt;
}

bool agree(const Dim& a, const Dim& b) {
  if (a == b) return true;
  const auto [count, period] = equalities(a, b);
  return count == period;
}

bool meet(const Dim& a, const Dim& b) { return a == b || equalities(a, b).first > 0; }

bool neverBelow(const Dim& a, const Dim& b) {
  constexpr int64_t kMostSamples = 1 << 14;
  const Dim gap = a - b;
  if (gap.least() >= 0 || gap.isConstant()) return gap.least() >= 0;
  const std::optional<Trend> trend = gap.trend();
  if (!trend || trend->step < 0 || trend->from + trend->period > kMostSamples) return false;
  for (int64_t time = trend->from + trend->period; time >= 0; time--)
    if (gap.at(time) < 0) return false;
  return true;
}

std::optional<Trend> commonTrend(std::span<const Dim> dims) {
  std::optional<Trend> trend = Trend{};
  for (const Dim& dim : dims) trend = jointTrend(trend, dim.trend());
  return trend;
}

bool neverShrinks(const Dim& dim) {
  const std::optional<Trend> trend = dim.trend();
  if (!trend) return false;
  // Before the trend, a negative length is an empty one. Within it, any dip comes again where the length is positive.
  for (int64_t time = 0; time < trend->from + trend->period; time++)
    if (dim.at(time + 1) < dim.at(time) && (dim.at(time) > 0 || time >= trend->from)) return false;
  return true;
}

void describe(std::string& out, const Dim& dim) {
  if (!dim.term_) return describe(out, dim.offset_);
  static constexpr auto kPatterns = std::to_array({"T", "({} + {})", "({}) * ({})", "floor(({}) / {})", "min({}, {})"});
  const Dim::Term& term = *dim.term_;
  // Past a few levels the expression says less than its trend does.
  if (const auto trend = dim.trend(); term.depth > 3) {
    out += trend ? text("about {} T", trend->slope()) : "a function of T";
    return;
  }
  if (dim.scale_ != 1) out += dim.scale_ == -1 ? "-" : text("{} * ", dim.scale_);
  out += text(kPatterns[static_cast<int>(term.kind)], term.a, term.b);
  if (dim.offset_) out += text(dim.offset_ > 0 ? " + {}" : " {}", dim.offset_);
}

Dim volumeOf(std::span<const Dim> dims) {
  Dim volume = 1;
  for (const Dim& dim : dims) volume = volume * dim;
  return volume;
}

Dims dimsOf(const Ints& shape) { return {shape.begin(), shape.end()}; }

Ints shapeOf(const Dims& dims) {
  Ints shape;
  shape.reserve(dims.size());
  for (const Dim& dim : dims) shape.push_back(dim.value());
  return shape;
}

int timeAxisOf(const Dims& dims) {
  const auto time = std::ranges::find_if_not(dims, &Dim::isConstant);
  return time == dims.end() ? -1 : static_cast<int>(time - dims.begin());
}

Axes timeAxesOf(const Dims& dims) {
  Axes axes;
  for (int axis = 0; axis < sizeOf(dims); axis++)
    if (!dims[axis].isConstant()) axes.push_back(axis);
  return axes;
}

}  // namespace pulsify
