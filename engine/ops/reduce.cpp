// Reduce, and Softmax and Normalize, which reduce each row on their way.
#include "engine/kernels/reduce.h"

#include "engine/kernels/rows.h"
#include "engine/ops/rules.h"

namespace pulsify::rules {
namespace {

/// The axes that are kept and those that are reduced, each in the order in which they lie.
std::pair<Axes, Axes> keptAndReduced(const View& operand, const Axes& axes) {
  Axes kept, reduced;
  for (const int axis : operand.order()) (contains(axes, axis) ? reduced : kept).push_back(axis);
  return {std::move(kept), std::move(reduced)};
}

/// A function of rows that are made of some axes. Its kernel needs them contiguous, in operand and result.
class RowPlanner {
 public:
  RowPlanner(Site site, const Axes& axes) : planner_(site.planner), x_(site.operand(0)) {
    std::tie(kept_, reduced_) = keptAndReduced(x_, axes);
    order_ = kept_;
    order_.append_range(reduced_);
    if (!hasRows(x_)) x_ = planner_.arranged(x_, order_);
    wanted_ = site.place(order_);
    views_ = {hasRows(wanted_) ? wanted_ : planner_.scratch(site.result(), order_), x_};
  }

  /// Adds an operand that is the same for each row.
  void share(const View& operand) {
    Dims row(x_.rank(), 1);
    for (const int axis : reduced_) row[axis] = x_.dims[axis];
    views_.push_back(planner_.arranged(operand.broadcast(row), order_).broadcast(x_.dims));
  }

  kernels::Rows rows() const { return {nestOver(kept_, views_), nestOver(reduced_, {x_})[0].count}; }

  void emit(const char* kernel, std::function<void(const Call&)> run) {
    planner_.emit(kernel, views_, std::move(run));
    planner_.copy(wanted_, views_[0]);
  }

 private:
  bool hasRows(const View& view) const {
    const kernels::Nest nest = nestOver(reduced_, {view});
    return nest.size() == 1 && nest[0].strides[0] == sizeof(float);
  }

  Planner& planner_;
  View x_, wanted_;
  Axes kept_, reduced_;
  Order order_;
  std::vector<View> views_;
};

}  // namespace

Fact infer(const op::Reduce& op, Operands in) {
  Fact fact{givesIndex(op.reduction) ? Type::Int64 : in[0].type, in[0].dims};
  for (const int axis : op.axes) fact.dims[axis] = 1;
  return fact;
}

Fact infer(const op::Softmax& /*op*/, Operands in) { return in[0]; }
Fact infer(const op::Normalize& /*op*/, Operands in) { return in[0]; }

void prepare(const op::Reduce& op, Site site) {
  View operand = site.operand(0);
  // A search for the first extreme of floats goes by vectors along neighbours, which repays a copy.
  const bool seeksFirst = op.reduction == Reduction::ArgMin || op.reduction == Reduction::ArgMax;
  if (seeksFirst && operand.type == Type::Float32 && !operand.isContiguous(op.axes[0]))
    operand = site.planner.arranged(operand, withInnermost(operand.order(), op.axes[0]));
  const View result = site.place(operand.order()), spread = result.broadcast(operand.dims);
  const auto [kept, reduced] = keptAndReduced(operand, op.axes);
  const kernels::Reducing job{op.reduction, operand.type, nestOver(kept, {spread, operand}),
                              nestOver(reduced, {spread, operand})};
  site.planner.emit("reduce", {result, operand}, [job](const Call& call) { reduce(job, call.operands, call.frames); })
      .multiplies = static_cast<double>(volumeOf(operand.dims).at(1));
}

void prepare(const op::Softmax& op, Site site) {
  RowPlanner planner(site, {op.axis});
  planner.emit("softmax", [job = planner.rows()](const Call& call) { softmax(job, call.operands, call.frames); });
}

void prepare(const op::Normalize& op, Site site) {
  RowPlanner planner(site, op.axes);
  for (const int i : {1, 2}) planner.share(site.operand(i));
  const kernels::Normalizing job{planner.rows(), op.epsilon, op.centres};
  planner.emit("normalize", [job](const Call& call) { normalize(job, call.operands, call.frames); });
}

}  // namespace pulsify::rules
