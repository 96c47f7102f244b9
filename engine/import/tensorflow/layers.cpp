// Convolutions, pools, normalisation and resizing, with the channels last or first.
#include "engine/compose/convolution.h"
#include "engine/import/resize.h"
#include "engine/import/tensorflow/operation.h"

namespace pulsify::tensorflow {
namespace {

int rankOf(const Operation& op) { return op.node.op.contains("3D") ? 5 : 4; }

/// An operand as [batch, channels, spatial...], which is what the formulas take.
Value image(const Operation& op, int input) {
  const Value x = op.ranked(input, rankOf(op));
  return op.channelsFirst() ? x : moveAxis(x, -1, 1);
}

Value inOwnLayout(const Operation& op, Value x) { return op.channelsFirst() ? x : moveAxis(x, 1, -1); }

/// The spatial part of a list with `width` numbers for each axis. All the others must be `neutral`.
Ints spatial(const Operation& op, const char* attribute, int width = 1, int neutral = 1) {
  Ints all = op.node.integers(attribute), kept;
  const int rank = rankOf(op);
  if (all.empty()) all.assign(rank * width, neutral);
  require(sizeOf(all) == rank * width, "'{}' is {}, which does not fit {} axes", attribute, all, rank);
  for (int i = 0; i < sizeOf(all); i++) {
    const int axis = i / width;
    if (axis != 0 && axis != (op.channelsFirst() ? 1 : rank - 1)) {
      kept.push_back(all[i]);
    } else {
      check(all[i] == neutral, Code::Unsupported, "'{}' is {}, but only spatial axes can be swept", attribute, all);
    }
  }
  return kept;
}

/// `sizes` and `lengths` end with the kernel's and the image's spatial axes.
Sweeps sweepsOf(const Operation& op, const Dims& sizes, std::span<const Dim> lengths) {
  const std::string_view padding = op.node.string("padding");
  require(padding == "SAME" || padding == "VALID" || padding == "EXPLICIT", "the padding '{}' is unknown", padding);
  const Ints strides = spatial(op, "strides"), dilations = spatial(op, "dilations");
  const Ints amounts = spatial(op, "explicit_paddings", 2, 0);
  const int count = sizeOf(strides);
  Sweeps sweeps(count);
  for (int i = 0; i < count; i++) {
    sweeps[i] = {sizes[sizeOf(sizes) - count + i].value(), strides[i], dilations[i], amounts[2 * i],
                 amounts[2 * i + 1]};
    if (padding == "SAME") sweeps[i].padSame(lengths.last(count)[i]);
  }
  return sweeps;
}

/// [taps..., a, b] as [b, a, taps...].
Value kernel(Value stored) { return moveAxis(moveAxis(stored, -2, 0), -1, 0); }

Value convolution(Operation& op) {
  const Value x = image(op, 0);
  Value weights = op.ranked(1, x.rank());
  if (op.node.is("DepthwiseConv2dNative")) weights = unsqueeze(flatten(weights, 2, 4), {2});
  weights = kernel(weights);
  const int64_t groups = x.extent(1) / std::max<int64_t>(weights.extent(1), 1);
  check(groups > 0, Code::InvalidInput, "the filter {} does not fit an input of {}", op[1].dims(), op[0].dims());
  return inOwnLayout(op, convolve(x, weights, {}, sweepsOf(op, weights.dims(), x.dims()), groups));
}

/// The node describes the convolution that it reverses, and the first operand has the dims of that one's input.
Value transposedConvolution(Operation& op) {
  const Value x = image(op, 2), weights = kernel(op.ranked(1, x.rank()));
  Dims lengths = op.dimsAt(0, x.rank());
  if (!op.channelsFirst()) lengths.pop_back();
  Sweeps sweeps = sweepsOf(op, weights.dims(), lengths);
  for (int i = 0; i < sizeOf(sweeps); i++) {
    Sweep& sweep = sweeps[i];
    const Dim reach = (x.dim(2 + i) - 1) * sweep.stride + sweep.span();
    sweep.before = sweep.before.settled();
    sweep.after = (reach - sweep.before - std::span(lengths).last(sweeps.size())[i]).settled();
  }
  return inOwnLayout(op, convolveTransposed(x, weights, {}, sweeps));
}

Value pooling(Operation& op) {
  const Value x = image(op, 0);
  const Sweeps sweeps = sweepsOf(op, dimsOf(spatial(op, "ksize")), x.dims());
  return inOwnLayout(op,
                     op.node.op.starts_with("Max") ? pool(Reduction::Max, x, sweeps) : averagePool(x, sweeps, false));
}

Value fusedBatchNorm(Operation& op) {
  const Value x = op[0];
  const int channels = x.axis(op.channelsFirst() ? 1 : -1);
  const double epsilon = op.node.real("epsilon", 1e-4);
  if (!op.node.flag("is_training", true)) return batchNormalize(x, channels, op[1], op[2], op[3], op[4], epsilon);
  // The statistics are the input's own. Keras writes layer normalisation this way.
  Ints others = axisRange(0, x.rank());
  others.erase(others.begin() + channels);
  const auto parameter = [&](int input) { return along(op.ranked(input, 1), channels, x.rank()); };
  return normalize(x, others, epsilon) * parameter(1) + parameter(2);
}

Value globalBatchNorm(Operation& op) {
  const Value scale = op.node.flag("scale_after_normalization") ? op[4] : broadcast(scalarLike(op[4], 1), op[4].dims());
  return batchNormalize(op[0], -1, scale, op[3], op[1], op[2], op.node.real("variance_epsilon", 0));
}

Value localResponseNorm(Operation& op) {
  const Value x = op[0];
  const int64_t radius = op.node.integer("depth_radius", 5);
  const Value near = window(pad(x * x, -1, radius, radius), -1, (Dim(radius) * 2 + 1).value());
  const Value base = reduce(Reduction::Sum, near, {-1}, false) * op.node.real("alpha", 1) + op.node.real("bias", 1);
  return x * map(Function::Pow, {base, scalarLike(x, -op.node.real("beta", 0.5))});
}

Value resize(Operation& op) {
  using enum Resampling::Grid;
  const bool linear = op.variant() == 0, corners = op.node.flag("align_corners");
  const Resampling::Grid centred = linear ? HalfPixel : TfNearest;
  const Resampling how{
      .kernel = linear ? Resampling::Kernel::Linear : Resampling::Kernel::Nearest,
      .grid = corners                              ? AlignCorners
              : op.node.flag("half_pixel_centers") ? centred
                                                   : Asymmetric,
      .rounding = corners ? Resampling::Rounding::HalfUp : Resampling::Rounding::Floor,
  };
  const Dims size = op.dimsAt(1, 2);
  const Value x = linear ? cast(op.ranked(0, 4), Type::Float32) : op.ranked(0, 4);
  return resizeTo(resizeTo(x, 1, size[0], how), 2, size[1], how);
}

constexpr Operator kOperators[] = {
    {"Conv2D Conv3D DepthwiseConv2dNative", convolution},
    {"Conv2DBackpropInput Conv3DBackpropInputV2", transposedConvolution},
    {"MaxPool MaxPool3D AvgPool AvgPool3D", pooling},
    {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", fusedBatchNorm},
    {"BatchNormWithGlobalNormalization", globalBatchNorm},
    {"LRN", localResponseNorm},
    {"ResizeBilinear ResizeNearestNeighbor", resize},
};

}  // namespace

Operators layerOperators() { return kOperators; }

}  // namespace pulsify::tensorflow
