#include "engine/compose/symbolic.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/ops/dense_plan.h"

namespace pulsify {
namespace {

using Ratios = std::vector<Ratio>;

/// Shapes are short, and anything longer is data.
constexpr int kMostElements = 256;

std::optional<Ratio> asRatio(double value) {
  // The convergents of the continued fraction.
  double rest = value, numerator = 1, denominator = 0, lastNumerator = 0, lastDenominator = 1;
  while (std::abs(rest) < 0x1p62 && denominator < 0x1p31) {
    const double whole = std::floor(rest);
    lastNumerator = std::exchange(numerator, whole * numerator + lastNumerator);
    lastDenominator = std::exchange(denominator, whole * denominator + lastDenominator);
    if (std::abs(numerator) >= 0x1p62 || denominator >= 0x1p62) break;
    if (static_cast<float>(numerator / denominator) == static_cast<float>(value))
      return Ratio{static_cast<int64_t>(numerator), static_cast<int64_t>(denominator)};
    rest = 1 / (rest - whole);
  }
  return {};
}

Dim truncated(const Dim& a, int64_t divisor) { return floorDiv(max(a, 0), divisor) - floorDiv(max(-a, 0), divisor); }
Dim magnitude(const Dim& a) { return max(a, -a); }
Dim isPositive(const Dim& a) { return min(max(a, 0), 1).settled(); }

std::optional<Ratio> applyUnary(Function function, const Ratio& a, Type to) {
  switch (function) {
    case Function::Cast:
      if (to == Type::Bool) return Ratio{isPositive(magnitude(a.numerator))};
      return isFloat(to) || a.denominator == 1 ? a : Ratio{truncated(a.numerator, a.denominator)};
    case Function::Abs: return Ratio{magnitude(a.numerator), a.denominator};
    case Function::Floor: return Ratio{floorDiv(a.numerator, a.denominator)};
    case Function::Ceil: return Ratio{ceilDiv(a.numerator, a.denominator)};
    default: return {};
  }
}

std::optional<Ratio> divide(Function function, const Dim& a, const Dim& b, int64_t denominator, Type type) {
  if (!b.isConstant()) {
    const std::optional<Dim> whole = quotient(a, b);
    if (function != Function::Div || !whole || !agree(a, b * *whole)) return {};
    return Ratio{*whole};
  }
  if (b == 0 || b == INT64_MIN) return {};
  const Dim top = b.value() < 0 ? -a : a;
  const int64_t bottom = std::abs(b.value());
  if (function == Function::Div) return isFloat(type) ? Ratio{top, bottom} : Ratio{truncated(top, bottom)};
  return Ratio{a - b * (function == Function::Mod ? floorDiv(top, bottom) : truncated(top, bottom)), denominator};
}

std::optional<Ratio> applyBinary(Function function, const Ratio& x, const Ratio& y, Type type) {
  const int64_t denominator = checkedMultiply(x.denominator / std::gcd(x.denominator, y.denominator), y.denominator);
  const Dim a = x.numerator * (denominator / x.denominator), b = y.numerator * (denominator / y.denominator);
  if (function >= Function::And && function <= Function::Xor && type != Type::Bool) return {};
  switch (function) {
    case Function::Add: return Ratio{a + b, denominator};
    case Function::Sub: return Ratio{a - b, denominator};
    case Function::Mul: return Ratio{x.numerator * y.numerator, checkedMultiply(x.denominator, y.denominator)};
    case Function::Div:
    case Function::Mod:
    case Function::Rem: return divide(function, a, b, denominator, type);
    case Function::And:
    case Function::Min: return Ratio{min(a, b), denominator};
    case Function::Or:
    case Function::Max: return Ratio{max(a, b), denominator};
    case Function::Xor: return Ratio{magnitude(a - b)};
    case Function::Equal: return Ratio{1 - isPositive(magnitude(a - b))};
    case Function::Less: return Ratio{isPositive(b - a)};
    case Function::LessEqual: return Ratio{1 - isPositive(a - b)};
    default: return {};
  }
}

std::optional<Ratio> apply(Function function, const Ratios& x, Type type) {
  if (x.size() == 1) return applyUnary(function, x[0], type);
  if (x.size() == 2) return applyBinary(function, x[0], x[1], type);
  const auto with = [&](Function f, const Ratio& a, const Ratio& b) { return *applyBinary(f, a, b, type); };
  if (function == Function::Clamp) return with(Function::Min, with(Function::Max, x[0], x[1]), x[2]);
  if (function == Function::MulAdd) return with(Function::Add, with(Function::Mul, x[0], x[1]), x[2]);
  if (x[0].numerator.isConstant()) return x[0].numerator == 0 ? x[2] : x[1];
  return with(Function::Add, x[2], with(Function::Mul, x[0], with(Function::Sub, x[1], x[2])));
}

/// Runs a primitive that only moves elements, on their indices. Operands past `lists` are passed as they are.
Ratios moved(const Op& op, const Values& operands, std::span<const Ratios> lists) {
  Ratios pool;
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < operands.size(); i++) {
    if (i >= lists.size()) {
      tensors.push_back(*operands[i].constant());
      continue;
    }
    const Tensor& indices = tensors.emplace_back(Type::Int32, shapeOf(operands[i].dims()));
    std::iota(indices.as<int32_t>().begin(), indices.as<int32_t>().end(), sizeOf(pool));
    pool.insert(pool.end(), lists[i].begin(), lists[i].end());
  }
  const Tensor picked = evaluate(op, tensors)[0];
  return permuted(pool, Axes(picked.as<int32_t>().begin(), picked.as<int32_t>().end()));
}

std::optional<Ratios> mapped(Function function, const Values& operands, std::vector<Ratios> lists, const Fact& result) {
  for (size_t i = 0; i < lists.size(); i++)
    if (operands[i].dims() != result.dims) lists[i] = moved(op::Broadcast{result.dims}, {operands[i]}, {&lists[i], 1});
  Ratios values;
  for (size_t i = 0; i < lists[0].size(); i++) {
    Ratios arguments;
    for (const Ratios& list : lists) arguments.push_back(list[i]);
    const std::optional<Ratio> value = apply(function, arguments, result.type);
    if (!value) return {};
    values.push_back(*value);
  }
  return values;
}

std::optional<Ratios> reduced(Reduction reduction, const Ratios& list, Type type) {
  if (reduction == Reduction::Mean || givesIndex(reduction)) return {};
  static constexpr std::array kFunctions{Function::Add, Function::Add, Function::Mul, Function::Min, Function::Max};
  Ratio total = list[0];
  for (size_t i = 1; i < list.size(); i++)
    total = *applyBinary(kFunctions[static_cast<int>(reduction)], total, list[i], type);
  return Ratios{total};
}

Op simplest(op::Symbolic tensor) {
  const auto isFixed = [](const Ratio& ratio) { return ratio.numerator.isConstant(); };
  if (!std::ranges::all_of(tensor.values, isFixed)) return tensor;
  const Tensor value(tensor.type, tensor.shape);
  for (int i = 0; i < value.size(); i++) {
    const auto& [numerator, denominator] = tensor.values[i];
    if (denominator == 1) value.setInteger(i, numerator.value());
    else value.setReal(i, static_cast<double>(numerator.value()) / static_cast<double>(denominator));
  }
  return op::Constant{value};
}

}  // namespace

std::optional<Ratios> asRatios(const Tensor& tensor) {
  Ratios ratios;
  for (int i = 0; i < tensor.size(); i++) {
    const std::optional<Ratio> ratio = isFloat(tensor.type()) ? asRatio(tensor.real(i)) : Ratio{tensor.integer(i)};
    if (!ratio) return {};
    ratios.push_back(*ratio);
  }
  return ratios;
}

std::optional<Op> foldSymbolic(const Op& op, const Values& operands, const Fact& result) {
  if (const auto* tensor = std::get_if<op::Symbolic>(&op)) {
    Op simple = simplest(*tensor);
    return std::holds_alternative<op::Constant>(simple) ? std::optional(std::move(simple)) : std::nullopt;
  }
  if (std::ranges::none_of(operands, [](Value operand) { return operand.node().as<op::Symbolic>(); })) return {};
  if (const Dim size = volumeOf(result.dims); !size.isConstant() || size.value() > kMostElements) return {};
  std::vector<Ratios> lists;
  for (const Value operand : operands) {
    std::optional<Ratios> list;
    if (const auto* symbolic = operand.node().as<op::Symbolic>()) list = symbolic->values;
    else if (operand.constant() && operand.constant()->size() <= kMostElements) list = asRatios(*operand.constant());
    if (!list) return {};
    lists.push_back(*std::move(list));
  }

  std::optional<Ratios> values;
  if (const auto* map = std::get_if<op::Map>(&op)) values = mapped(map->function, operands, lists, result);
  else if (Node::isView(op) || std::holds_alternative<op::Concat>(op)) values = moved(op, operands, lists);
  else if (std::holds_alternative<op::Gather>(op) && operands[1].constant())
    values = moved(op, operands, {lists.data(), 1});
  else if (const auto* reduce = std::get_if<op::Reduce>(&op); reduce && volumeOf(result.dims) == 1)
    values = reduced(reduce->reduction, lists[0], result.type);
  if (!values) return {};
  return simplest({result.type, shapeOf(result.dims), *std::move(values)});
}

}  // namespace pulsify
