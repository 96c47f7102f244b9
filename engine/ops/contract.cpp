// Contract: sorts the axes into rows, columns, batches and taps, and picks what the lanes of a vector hold.
//
// `b` is the operand whose elements go into the lanes: the constant, if there is one. `a` is read through a table of
// offsets, so it may have any strides.
#include <algorithm>

#include "engine/kernels/tiled.h"
#include "engine/kernels/whole.h"
#include "engine/ops/levels.h"
#include "engine/ops/rules.h"
#include "engine/ops/slide.h"
#include "engine/ops/wide.h"

namespace pulsify::rules {
namespace {

using kernels::ProductMode;

constexpr int kLanes = 4;
constexpr int kFloat = sizeof(float);
/// With no more columns than this, lanes are better spent on channels.
constexpr int kFewColumns = 2;
/// With no more taps than this, a few columns keep their weights in registers.
constexpr int kFewTaps = 9;
/// Adding up the lanes of a dot product takes as long as this many multiplications.
constexpr int kAddingLanes = 5;
/// With this many, a product of quantised operands is faster in integers.
constexpr int kWholeColumns = 16;
/// A wide operand repays a copy if it serves more rows than this, and else slabs if its own rows are that long.
constexpr int kFewRows = 72, kSlabRowBytes = 2048;
/// Tells those weights from the other packings of the same constants.
constexpr int kWholePacking = -1;

/// The axes longer than 1, by the operands that have them.
struct Roles {
  Axes summed, shared, rows, own;

  Roles(const op::Contract& op, const Dims& a, const Dims& b) {
    for (int axis = 0; axis < sizeOf(a); axis++) {
      if (a[axis] == 1 && b[axis] == 1) continue;
      if (contains(op.axes, axis)) summed.push_back(axis);
      else if (b[axis] == 1) rows.push_back(axis);
      else (a[axis] == 1 && b[axis].isConstant() ? own : shared).push_back(axis);
    }
  }
};

int64_t lengthOf(const Axes& axes, const Dims& dims) { return volumeOf(permuted(dims, axes)).at(1); }

/// Whether a product with weights repays a copy that brings its channels together. Far apart, they take a cache line
/// each.
bool isLarge(const Roles& roles, const Dims& a, const Dims& b) {
  return !roles.summed.empty() && a[roles.summed[0]].at(1) >= 16 && lengthOf(roles.own, b) >= 32 &&
         lengthOf(roles.rows, a) >= 48;
}

/// `axes` in the order in which they lie in `view`.
Axes sortedLike(const View& view, const Axes& axes) {
  Order order = view.order();
  std::erase_if(order, [&](int axis) { return !contains(axes, axis); });
  return order;
}

/// An order of `rank` axes that ends in these groups.
Order endingIn(int rank, std::initializer_list<Axes> groups) {
  Order order = axesBetween(0, rank);
  for (const Axes& group : groups)
    for (const int axis : group) order = withInnermost(std::move(order), axis);
  return order;
}

/// How many of the innermost summed elements are neighbours in memory.
int32_t runOf(const View& view, const Axes& summed) {
  const kernels::Loop inner = nestOver(summed, {view}).back();
  return inner.strides[0] == kFloat ? inner.count : 1;
}

std::vector<int32_t> offsetsOf(const View& view, const Axes& axes) {
  bytesOf(Type::Int32, {lengthOf(axes, view.dims)});
  std::vector<int32_t> offsets{0};
  for (const kernels::Loop& loop : nestOver(axes, {view})) {
    std::vector<int32_t> longer;
    longer.reserve(offsets.size() * loop.count);
    for (const int32_t offset : offsets)
      for (int32_t i = 0; i < loop.count; i++) longer.push_back(offset + i * loop.strides[0]);
    offsets = std::move(longer);
  }
  return offsets;
}

/// Where each vector starts that covers a run. The last overlaps the one before, so as to read nothing past the run.
template <class Visit>
void forEachVector(int32_t total, int32_t run, Visit visit) {
  for (int32_t start = 0; start < total; start += run)
    for (int32_t fresh = 0; fresh < run; fresh += kLanes)
      visit(start + std::clamp(run - kLanes, 0, fresh), start + fresh);
}

/// Weights for those vectors, one column after another, with zeros where they overlap or the run is shorter.
Tensor overlapped(const Tensor& weights, int32_t run, int32_t columns) {
  const Tensor result(Type::Float32, {weights.size() / run * roundUp(run, kLanes)});
  float* to = result.as<float>().data();
  forEachVector(weights.size() / columns, run, [&](int32_t first, int32_t fresh) {
    for (int32_t column = 0; column < columns; column++)
      for (int32_t i = first; i < first + kLanes; i++)
        *to++ = i < fresh || i >= first + run ? 0 : weights.as<float>()[i * columns + column];
  });
  return result;
}

class ProductPlanner {
 public:
  ProductPlanner(const op::Contract& op, Site site)
      : op_(op),
        site_(site),
        planner_(site.planner),
        a_(site.operand(0)),
        b_(site.operand(1)),
        roles_(op, a_.dims, b_.dims) {}

  void plan() {
    const bool packs = isWeights(0) || isWeights(1);
    if (packs && !isWeights(1)) swapOperands();
    if (packs) chooseForWeights();
    else chooseForActivations();
    placeResult();
    listTaps();
    if (!packs) return emitForActivations();
    listConstants();
    if (emitWhole()) return;
    packWeights(skipsZeros() ? ProductMode::Sparse : job_.mode);
    // The zeros of a band are the surer gain.
    if (job_.mode == ProductMode::Sparse && job_.packed->density < 0.75) packWeights(ProductMode::Matrix);
    emit();
  }

 private:
  bool isWeights(int operand) const { return planner_.graph().constant(site_.node.inputs[operand]); }

  void swapOperands() {
    std::swap(a_, b_);
    roles_ = Roles(op_, a_.dims, b_.dims);
  }

  /// A shared axis of at least so many neighbours, in each operand that cannot be packed; or -1.
  int channelAxis(bool inBoth, int least = kFewColumns + 1) const {
    for (const int axis : roles_.shared)
      if (a_.dims[axis].isConstant() && a_.dims[axis].value() >= least && a_.isContiguous(axis) &&
          (!inBoth || b_.isContiguous(axis)))
        return axis;
    return -1;
  }

  void useLanes(ProductMode mode, int axis) {
    job_.mode = mode;
    laneAxis_ = axis;
  }

  void chooseForWeights() {
    if (isLarge(roles_, a_.dims, b_.dims) && !a_.overlaps(planner_.capacity()))
      a_ = planner_.asPreferred(site_.node.inputs[isWeights(1) ? 0 : 1]);
    roles_.summed = sortedLike(a_, roles_.summed);
    const int64_t columns = lengthOf(roles_.own, b_.dims);
    const int lastOwn = roles_.own.empty() ? -1 : roles_.own.back();
    const bool dots = suitsDots(columns);
    const int channels = columns < kLanes ? channelAxis(false, leastChannels(columns, dots)) : -1;
    if (channels >= 0) useLanes(ProductMode::Depthwise, channels);
    else useLanes(dots ? ProductMode::Dot : ProductMode::Matrix, lastOwn);
  }

  /// How many channels fill the lanes better than do the few columns that each has, or else its taps.
  static int leastChannels(int64_t columns, bool dots) {
    if (columns > kFewColumns) return 2 * kLanes;
    return columns == 1 && !dots ? 2 : kFewColumns + 1;
  }

  /// Whether lanes are better spent on taps. Each column then has its lanes to add up, where a matrix of one vector
  /// has too few sums to run at more than half the rate.
  bool suitsDots(int64_t columns) const {
    const int64_t run = runOf(a_, roles_.summed), taps = lengthOf(roles_.summed, b_.dims);
    if (columns == 1 && run >= kLanes) return true;
    if (columns > kernels::kMostDots || run == 1 || taps <= kFewTaps) return false;
    return columns * (taps / run * ceilDiv(run, kLanes) + kAddingLanes) < 2 * taps;
  }

  /// Whether the kernel can read `b` where it lies.
  bool readsInPlace(ProductMode mode) {
    roles_.summed = sortedLike(b_, roles_.summed);
    if (nestOver(roles_.summed, {b_}).size() > 1) return false;
    if (mode == ProductMode::Depthwise) {
      useLanes(mode, channelAxis(true));
      return roles_.own.empty() && laneAxis_ >= 0;
    }
    if (mode == ProductMode::Dot) {
      useLanes(mode, -1);
      return lengthOf(roles_.own, b_.dims) < 2 * kLanes && runOf(a_, roles_.summed) % kLanes == 0 &&
             runOf(b_, roles_.summed) > 1;
    }
    useLanes(mode, roles_.own.empty() ? -1 : sortedLike(b_, roles_.own).back());
    return laneAxis_ >= 0 && b_.isContiguous(laneAxis_) && b_.dims[laneAxis_].value() > kFewColumns;
  }

  void chooseForActivations() {
    for (const ProductMode mode : {ProductMode::Matrix, ProductMode::Dot, ProductMode::Depthwise}) {
      for (int tries = 0; tries < 2; tries++) {
        if (readsInPlace(mode)) return;
        swapOperands();
      }
    }
    if (lengthOf(roles_.own, b_.dims) < std::min<int64_t>(lengthOf(roles_.rows, a_.dims), kLanes)) swapOperands();
    b_ = planner_.arranged(b_, endingIn(b_.rank(), {roles_.shared, roles_.summed, roles_.own}));
    useLanes(ProductMode::Matrix, roles_.own.empty() ? -1 : roles_.own.back());
  }

  /// Places the result, and finds the columns: the lane axis, and what lies around it without a gap.
  void placeResult() {
    const Order lanesLast = endingIn(a_.rank(), {a_.order(), roles_.own});
    result_ = site_.place(laneAxis_ < 0 ? lanesLast : withInnermost(lanesLast, laneAxis_), laneAxis_ < 0);
    residual_ = result_;
    if (op_.residual != Residual::None) {
      residual_ = site_.operand(sizeOf(site_.node.inputs) - 1).broadcast(result_.dims);
      if (laneAxis_ >= 0 && !residual_.isContiguous(laneAxis_)) {
        Dims dims = site_.operand(sizeOf(site_.node.inputs) - 1).dims;
        dims[laneAxis_] = result_.dims[laneAxis_];
        residual_.dims = dims;
        residual_ = planner_.arranged(residual_, result_.order()).broadcast(result_.dims);
      }
    }
    if (laneAxis_ < 0) return;
    columns_ = {laneAxis_};
    const bool depthwise = job_.mode == ProductMode::Depthwise, packs = isWeights(0) || isWeights(1);
    const Axes candidates = sortedLike(result_, depthwise ? roles_.shared : roles_.own);
    for (auto axis = candidates.rbegin(); axis != candidates.rend(); ++axis) {
      if (*axis == laneAxis_ || !result_.dims[*axis].isConstant()) continue;
      Axes wider = columns_;
      wider.insert(wider.begin(), *axis);
      if (nestOver(wider, {result_, residual_, depthwise ? a_ : result_, packs ? result_ : b_}).size() == 1)
        columns_ = wider;
    }
    job_.columns = static_cast<int32_t>(lengthOf(columns_, result_.dims));
  }

  Axes batchAxes() const {
    Axes axes = result_.order();
    std::erase_if(axes,
                  [&](int axis) { return b_.dims[axis] == 1 || contains(op_.axes, axis) || contains(columns_, axis); });
    return axes;
  }

  void listTaps() {
    job_.taps = offsetsOf(a_, roles_.summed);
    job_.run = runOf(a_, roles_.summed);
    if (job_.mode != ProductMode::Dot) return;
    job_.lanes = std::min(job_.run, kLanes);
    std::vector<int32_t> vectors;
    forEachVector(sizeOf(job_.taps), job_.run, [&](int32_t first, int32_t) { vectors.push_back(job_.taps[first]); });
    job_.taps = std::move(vectors);
  }

  /// What `pack` makes of the constant operands. `how` tells what else than their order decides that.
  template <class T>
  std::shared_ptr<const T> packed(Ints how, const std::function<T(const kernels::DenseWeights&)>& pack) const {
    const Axes batches = batchAxes();
    const Order order = endingIn(b_.rank(), {batches, roles_.summed, columns_});
    const int32_t run = job_.mode == ProductMode::Dot ? job_.run : 0;
    how.insert(how.end(), {static_cast<int>(job_.mode), job_.columns, run, op_.bias, sizeOf(batches)});
    for (const int axis : order)
      if (b_.dims[axis] != 1) how.push_back(axis);
    return planner_.packed<T>(constants_, how, [&] {
      const Tensor dense = planner_.contents(constants_[0], order),
                   values = run ? overlapped(dense, run, job_.columns) : dense;
      const Tensor bias = op_.bias ? planner_.contents(constants_[1], order) : Tensor();
      const Tensor slope = op_.slope ? planner_.contents(constants_.back(), order) : Tensor();
      const auto matrices = static_cast<int>(lengthOf(batches, b_.dims));
      return pack({matrices, values.size() / matrices / job_.columns, job_.columns, values.as<float>(),
                   bias.as<float>(), slope.as<float>()});
    });
  }

  void listConstants() {
    Dims perColumn = b_.dims;
    for (const int axis : op_.axes) perColumn[axis] = 1;
    constants_ = {b_};
    for (int i = 0; i < op_.bias + op_.slope; i++) constants_.push_back(site_.operand(2 + i).broadcast(perColumn));
  }

  /// Makes `b` step from one packed matrix to the next.
  void stepMatricesBy(int64_t stride) {
    const Axes batches = batchAxes();
    for (auto axis = batches.rbegin(); axis != batches.rend(); ++axis) {
      b_.strides[*axis] = stride;
      stride *= b_.dims[*axis].value();
    }
  }

  void packWeights(ProductMode mode) {
    job_.mode = mode;
    job_.packed =
        *packed<kernels::PackedWeights>({}, [&](const auto& dense) { return kernels::packWeights(job_.mode, dense); });
    const Bytes& bytes = job_.packed->bytes;
    b_.at = planner_.constant(Tensor(Type::Uint8, {sizeOf(bytes)}, bytes)).at;
    stepMatricesBy(job_.packed->matrixBytes);
  }

  /// Completes the job, and returns its operands.
  std::vector<View> listLoops() {
    std::vector<View> views{result_, a_, b_, residual_};
    job_.batches = nestOver(batchAxes(), views);
    job_.rows = nestOver(sortedLike(result_, roles_.rows), views);
    job_.low = op_.low;
    job_.high = op_.high;
    job_.residual = op_.residual;
    return views;
  }

  double denseMultiplies() const {
    return static_cast<double>(volumeOf(result_.dims).at(1)) * static_cast<double>(lengthOf(roles_.summed, a_.dims));
  }

  /// Multiplies as integers, if both operands are quantised and there are columns enough to pay for converting a row.
  bool emitWhole() {
    const int32_t depth = sizeOf(job_.taps);
    const bool pays =
        job_.mode == ProductMode::Matrix && job_.columns * std::min(job_.run, kLanes) >= kWholeColumns * kLanes;
    if (!pays || op_.slope || op_.residual != Residual::None) return false;
    const Levels levels = levelsOf(planner_.graph(), site_.node.inputs[isWeights(1) ? 0 : 1]);
    if (!(levels.step > 1e-30 && levels.reach() <= INT16_MAX &&
          levels.reach() * kernels::kMostWeightSteps * depth < INT32_MAX))
      return false;
    const auto weights = packed<std::optional<kernels::WholeWeights>>({kWholePacking}, kernels::packWhole);
    if (!*weights) return false;
    stepMatricesBy(1);
    std::vector<View> views = listLoops();
    kernels::WholeProduct job{std::move(job_), **weights, static_cast<float>(levels.step)};
    views[2] = planner_.scratch({Type::Uint8, {job.scratchBytes()}}, {0});
    emitStep("integer product", views, std::move(job)).multiplies = denseMultiplies();
    return true;
  }

  /// Whether a row has work enough to repay the search for its zeros.
  bool skipsZeros() const {
    const int taps = sizeOf(job_.taps);
    return op_.sparse && job_.mode == ProductMode::Matrix && std::min(taps, job_.columns) >= 128 && job_.run >= 16 &&
           std::max(taps, job_.columns) <= kernels::kMostSparse;
  }

  void emitForActivations() {
    job_.tapStride = job_.mode == ProductMode::Dot ? kLanes * kFloat : nestOver(roles_.summed, {b_})[0].strides[0];
    if (!isWide(job_, b_, planner_.capacity())) return emit();
    if (lengthOf(roles_.rows, a_.dims) > kFewRows) {
      for (const Axes& axes : {roles_.summed, columns_})
        for (const int axis : axes) b_.dims[axis] = 1;
      b_ = copyIntoPanels(planner_, job_, b_);
    } else if (job_.tapStride >= kSlabRowBytes && !op_.activates()) {
      const std::vector<View> views = listLoops();
      return emitSlabs(planner_, std::move(job_), views, denseMultiplies());
    }
    emit();
  }

  void emit() {
    const std::vector<View> views = listLoops();
    static constexpr auto kNames =
        std::to_array({"matrix product", "depthwise product", "dot product", "sparse product"});
    const char* name = kNames[static_cast<int>(job_.mode)];
    const double multiplies = denseMultiplies() * (job_.packed ? job_.packed->density : 1);
    // A filter bank over one channel does not slide: silence must stay exactly zero for the logarithm or the norm after
    // it.
    const bool maySlide = job_.packed && roles_.summed.size() > 1;
    const std::optional<kernels::Slide> slide = maySlide ? findSlide(job_, planner_.capacity()) : std::nullopt;
    (slide ? emitSliding(*slide, views) : emitStep(name, views, kernels::TiledProduct(std::move(job_)))).multiplies =
        multiplies;
  }

  Step& emitSliding(const kernels::Slide& slide, std::vector<View> views) {
    Ints how(slide.filters.begin(), slide.filters.end());
    how.push_back(slide.taps);
    const auto weights =
        packed<kernels::SlidingWeights>(how, [&](const auto& dense) { return packSliding(slide, dense); });
    kernels::SlidingProduct job(std::move(job_), slide, *weights);
    views[2] = planner_.scratch({Type::Uint8, {job.scratchBytes()}}, {0});
    return emitStep("sliding product", views, std::move(job));
  }

  Step& emitStep(const char* name, const std::vector<View>& views, auto job) {
    return planner_.emit(name, views,
                         [job = std::move(job)](const Call& call) { multiply(job, call.operands, call.frames); });
  }

  const op::Contract& op_;
  Site site_;
  Planner& planner_;
  View a_, b_, result_, residual_;
  Roles roles_;
  int laneAxis_ = -1;
  Axes columns_;
  std::vector<View> constants_;  ///< The weights, then the bias and the slope.
  kernels::Product job_;
};

}  // namespace

Fact infer(const op::Contract& op, Operands in) {
  Fact fact{Type::Float32, broadcastDims(in[0].dims, in[1].dims)};
  for (const int axis : op.axes) fact.dims[axis] = 1;
  for (int i = 2; i < in.size(); i++) fact.dims = broadcastDims(fact.dims, in[i].dims);
  return fact;
}

Preference preferenceOf(const op::Contract& op, const Dims& operand, const Dims& weights) {
  const Roles roles(op, operand, weights);
  const bool few = lengthOf(roles.own, weights) <= kFewColumns;
  const auto fillsLanes = [&](int axis) { return operand[axis].at(1) >= kLanes; };
  if (few && !roles.shared.empty() && fillsLanes(roles.shared.back())) return {roles.shared.back(), true};
  if (!roles.summed.empty() && fillsLanes(roles.summed[0]))
    return {roles.summed[0], few || isLarge(roles, operand, weights)};
  return {};
}

void prepare(const op::Contract& op, Site site) { ProductPlanner(op, site).plan(); }

}  // namespace pulsify::rules
