#include "engine/passes/attention.h"

#include <cmath>

#include "engine/compose/arithmetic.h"
#include "engine/compose/shape.h"
#include "engine/passes/band.h"

namespace pulsify {
namespace {

/// Rebuilds square wires so that their keys' axis runs through a band: result[i, k] = x[i, i + k - behind].
class Bander {
 public:
  Bander(BandProver& prover, Band band) : prover_(prover), band_(band) {}

  std::optional<Value> banded(Square x) {
    if (const auto known = known_.find(x.id()); known != known_.end()) return known->second;
    if (depth_ == kDeepestSquare) return {};
    depth_++;
    const std::optional<Value> result = derive(x);
    depth_--;
    return known_[x.id()] = result;
  }

  /// `onBand`, with `fill` for the keys that lie before the stream's start or after its end.
  Value withoutPadding(Value onBand, Square x, double fill) const {
    const Value ones = filled(*onBand.builder, Type::Bool, along(x.key, x.value.dims()[x.key], x), 1);
    return where(windowed({ones, x.query, x.key}), onBand, scalarLike(onBand, fill));
  }

  bool hasSoftmax() const { return hasSoftmax_; }

 private:
  std::optional<Value> derive(Square x) {
    if (!x.hasTime(x.key)) return x.value;
    if (!x.isWhole()) return windowed(x);
    if (const std::optional<Value> mask = ofOffsets(x)) return broadcast(*mask, dimsOnBand(x, true));

    Values operands;
    for (int i = 0; i < sizeOf(x.value.node().inputs); i++) {
      const std::optional<Square> operand = x.operand(i);
      const std::optional<Value> onBand = operand ? banded(*operand) : std::nullopt;
      if (!onBand) return {};
      operands.push_back(*onBand);
    }
    Op op = x.value.node().op;
    const bool isConstant = timeAxesOf(operands[0].dims()).empty();
    if (auto* reshape = std::get_if<op::Reshape>(&op)) reshape->dims = dimsOnBand(x, isConstant);
    if (auto* expand = std::get_if<op::Broadcast>(&op)) expand->dims = dimsOnBand(x, isConstant);
    if (const auto* softmax = std::get_if<op::Softmax>(&op); softmax && softmax->axis == x.key) {
      if (!prover_.isZeroOutside(x, band_)) return {};
      operands[0] = withoutPadding(operands[0], x, -INFINITY);
      hasSoftmax_ = true;
    }
    return rebuilt(x.value, op, operands);
  }

  static Dims along(int axis, const Dim& length, Square x) {
    Dims dims(x.value.rank(), 1);
    dims[axis] = length;
    return dims;
  }

  /// What is the same for every query stays a constant, so that all that is made of it folds.
  Dims dimsOnBand(Square x, bool isConstant) const {
    Dims dims = x.value.dims();
    if (isConstant) dims[x.query] = 1;
    dims[x.key] = band_.size();
    return dims;
  }

  /// For a wire with time on the keys' axis alone.
  Value windowed(Square x) const {
    const Value windows = window(pad(x.value, x.key, band_.behind, band_.ahead), x.key, band_.size());
    Axes order = axesBetween(0, windows.rank());
    order[x.query] = x.key;
    order[x.key] = std::exchange(order.back(), x.query);
    return squeeze(transpose(windows, order), {-1});
  }

  /// The constant that a function of the offset alone is.
  std::optional<Value> ofOffsets(Square x) const {
    Builder& builder = *x.value.builder;
    const auto places = [&] { return reshape(position(builder, band_.size()), along(x.key, band_.size(), x)); };
    const auto valuesOf = [&](Line line) {
      return (cast(places(), Type::Float64) - static_cast<double>(band_.behind)) * line.slope + line.at;
    };
    if (const auto line = lineOf(x)) return cast(valuesOf(*line), x.value.type());
    if (const auto line = comparedLineOf(x))
      return map(x.value.node().as<op::Map>()->function, {valuesOf(*line), builder.scalar(Type::Float64, 0)});
    const std::optional<Tensor>& diagonals = prover_.diagonals(x);
    if (!diagonals) return {};
    const int64_t middle = diagonals->shape()[x.key] / 2;
    return slice(builder.constant(*diagonals), x.key, middle - band_.behind, middle + band_.ahead + 1);
  }

  BandProver& prover_;
  Band band_;
  int depth_ = 0;
  bool hasSoftmax_ = false;
  std::map<std::pair<Wire, int>, std::optional<Value>> known_;
};

}  // namespace

std::optional<Value> windowAttention(const Rewriter& rewriter, const Node& node) {
  const auto* contract = node.as<op::Contract>();
  if (!contract || node.inputs.size() != 2) return {};
  Values operands = rewriter.operandsOf(node);
  if (timeAxesOf(operands[0].dims()).size() != 2) std::swap(operands[0], operands[1]);
  Axes time = timeAxesOf(operands[0].dims());
  if (time.size() != 2) return {};
  if (contains(contract->axes, time[0])) std::swap(time[0], time[1]);
  const Square weights{operands[0], time[0], time[1]}, values{operands[1], time[0], time[1]};
  if (contains(contract->axes, weights.query) || !contains(contract->axes, weights.key)) return {};
  if (!agree(weights.value.dims()[weights.query], weights.value.dims()[weights.key])) return {};

  BandProver prover;
  const std::optional<Band> band = prover.bandOf(weights);
  if (!band) return {};
  Bander bander(prover, *band);
  const std::optional<Value> onBand = bander.banded(weights), mixed = bander.banded(values);
  if (!onBand || !mixed) return {};
  const Ints axes(contract->axes.begin(), contract->axes.end());
  return pulsify::contract(bander.hasSoftmax() ? *onBand : bander.withoutPadding(*onBand, weights, 0), *mixed, axes);
}

}  // namespace pulsify
