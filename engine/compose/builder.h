// Builds a graph one primitive at a time, and simplifies as it goes: it folds constants and shape arithmetic, merges
// views, and makes no node twice. Callers use the formulas in this folder's other headers.
//
// Shapes that do not fit throw Code::InvalidInput, and attributes that make no sense throw Code::InvalidModel.
#pragma once

#include <unordered_map>

#include "engine/graph/graph.h"

namespace pulsify {

class Builder;
class Tracer;

/// A wire of a graph that is being built.
struct Value {
  Builder* builder = nullptr;
  Wire wire = 0;

  const Fact& fact() const;
  Type type() const { return fact().type; }
  const Dims& dims() const { return fact().dims; }
  int rank() const { return fact().rank(); }
  /// `axis`, checked, with a negative one counted from the end.
  int axis(int64_t axis) const;
  const Dim& dim(int64_t axis) const { return dims()[this->axis(axis)]; }
  /// The length of an axis that must not be time.
  int64_t extent(int64_t axis) const { return dim(axis).value(); }

  /// The value, or null if it is not a constant.
  const Tensor* constant() const;
  const Node& node() const;
  /// An operand of `node()`.
  Value operand(int index) const { return {builder, node().inputs[index]}; }

  bool operator==(const Value&) const = default;
};

using Values = std::vector<Value>;

class Builder {
 public:
  /// With a tracer, `valueOf` works on any wire.
  explicit Builder(Tracer* tracer = nullptr) : tracer_(tracer) {}
  /// For the body of a Carry. Values of `parent` may be used freely; they become further inputs.
  explicit Builder(Builder& parent);
  Builder(Builder&&) = delete;
  ~Builder();

  Value input(Fact fact);
  Value constant(Tensor value);
  Value scalar(Type type, double value) { return constant(Tensor::scalar(type, value)); }
  /// An Int64 tensor of this shape, with elements that may depend on T.
  Value symbolic(const Dims& elements, Ints shape);

  /// Adds a primitive, to the innermost builder that one of `operands` belongs to.
  Values addAll(Op op, Values operands);
  Value add(Op op, Values operands) { return addAll(std::move(op), std::move(operands))[0]; }

  /// The innermost body that is being built, in whose scope every live value is; or the root.
  Builder& current() const { return *root_->open_; }

  /// Ends the building.
  Graph finish(const Values& outputs);

  const Graph& graph() const { return graph_; }
  /// The values of the parent that the inputs after the declared ones stand for.
  const Values& captured() const { return captured_; }
  Tracer* tracer() const { return tracer_; }

  /// Where the nodes that are added from now on come from. Builders of bodies share it with their parent.
  const std::shared_ptr<const Origin>& origin() const { return root_->origin_; }
  void setOrigin(std::shared_ptr<const Origin> origin) { root_->origin_ = std::move(origin); }

 private:
  Value adopt(Value value);
  Values append(Op op, const Values& operands, std::vector<Fact> results);

  Graph graph_;
  Tracer* tracer_ = nullptr;
  Builder* parent_ = nullptr;
  Builder* root_ = this;
  Builder* open_ = this;  ///< Of the root: the innermost body that is being built.
  int depth_ = 0;
  Values captured_;
  Wires capturedAs_;
  std::shared_ptr<const Origin> origin_;
  std::unordered_map<uint64_t, Wires> alike_;
};

/// Runs `build` with `origin` on the nodes that it adds, and on any Error that it throws.
void buildAs(Builder& builder, std::shared_ptr<const Origin> origin, const std::function<void()>& build);

/// The elements of a value that decides the shape of the graph: a condition, a count, a list of axes.
/// In a whole run any value will do: it is computed now from the run's inputs, and the plan is reused only while it
/// stays the same. Elsewhere it must be a constant, or Code::NotStreamable is thrown.
Tensor valueOf(Value value);
/// Whether `valueOf` would succeed.
bool hasValue(Value value);
/// Like `valueOf`, for elements that may depend on T.
std::vector<Ratio> ratiosOf(Value value);
/// Likewise, rounded down.
Dims elementsOf(Value value);

}  // namespace pulsify
