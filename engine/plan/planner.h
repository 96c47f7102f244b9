// What a primitive uses to turn itself into steps: views of its operands, storage for its results, and copies.
//
// A result is placed where its reader will want it, if strides can say so: inside the Concat that it is a part of, or
// in the plan's output. Concatenation and padding then cost nothing.
#pragma once

#include "engine/graph/graph.h"
#include "engine/plan/arena.h"
#include "engine/plan/packings.h"
#include "engine/plan/plan.h"

namespace pulsify {

/// The axis that a wire's readers would like to be contiguous.
struct Preference {
  int axis = -1;
  bool firm = false;  ///< Whether that is worth a copy.
};

class Planner {
 public:
  /// `capacity` is the most frames in one run. `preferences` has one entry a wire.
  Planner(const Graph& graph, int32_t capacity, std::vector<Preference> preferences, Packings* packings = nullptr);

  const Graph& graph() const { return graph_; }
  int32_t capacity() const { return capacity_; }
  Packings* packings() const { return packings_; }
  Preference preference(Wire wire) const { return preferences_[wire]; }

  const View& view(Wire wire) const { return *wires_[wire].view; }
  void define(Wire wire, View view) { wires_[wire].view = std::move(view); }

  /// Storage for a result, which it also defines. It is contiguous along the innermost axis of `order`, unless `loose`.
  View place(Wire wire, const Order& order, bool loose = false);
  /// Storage for a Concat, which its parts may have placed already.
  View placeConcat(Wire wire, const Order& order);

  View scratch(const Fact& fact, const Order& order);
  View constant(const Tensor& value);
  /// A buffer that the caller binds before a run, with the strides and dims of `layout`.
  View external(View layout);
  /// A copy of `first` that steps may update. If `lasting`, it is part of the stream's state, and `first` is constant.
  View carried(const View& first, const Order& order, bool lasting);

  bool isConstant(const View& view) const { return buffers_[view.at.buffer].constant.has_value(); }
  /// The elements of a constant view, packed in this order.
  Tensor contents(const View& view, const Order& order) const;
  /// What `pack` makes of constant views, in a way that `how` tells. An earlier plan may have made it already.
  template <class T>
  std::shared_ptr<const T> packed(const std::vector<View>& sources, const Ints& how, const std::function<T()>& pack) {
    return std::static_pointer_cast<const T>(
        packedAny(sources, how, [&] { return std::make_shared<const T>(pack()); }));
  }
  /// The same elements, packed in this order: copied now if they are constant, and else by a step, unless they are so.
  View arranged(const View& view, const Order& order);
  /// The wire's view, after a copy if its readers have a firm preference that it does not meet.
  const View& asPreferred(Wire wire);
  void copy(const View& to, const View& from);

  /// Says where an output must end up. Returns its index for `deliver`.
  int expect(Wire wire, View destination);
  /// Likewise for a new external buffer, whose order is the planner's to choose.
  int expectAnyOrder(Wire wire);
  /// Copies the output to its place unless it is there, and returns the place.
  View deliver(int output);

  /// Adds a step. It gets the first of `operands` as pointers, and may address all of them.
  Step& emit(const char* kernel, std::span<const View> operands, std::function<void(const Call&)> run);
  Step& emit(const char* kernel, std::initializer_list<View> operands, std::function<void(const Call&)> run);
  void emit(const char* name, std::span<const View> operands, kernels::Kernel kernel, kernels::Nest nest);
  void setOrigin(std::shared_ptr<const Origin> origin) { origin_ = std::move(origin); }
  void noteMayFail() { plan_.mayFail_ = true; }

  Plan finish();

 private:
  struct Buffer {
    std::optional<Tensor> constant;
    std::optional<Lifetime> scratch;
    bool used = false;
  };
  struct WireState {
    std::optional<View> view;
    int output = -1;
  };
  struct Output {
    Wire wire;
    std::optional<View> destination;
  };

  View inNewBuffer(View layout, Buffer buffer);
  std::shared_ptr<const void> packedAny(const std::vector<View>& sources, Ints how,
                                        const std::function<std::shared_ptr<const void>()>& pack);
  std::optional<View> destinationOf(Wire wire, const Order& order);
  std::optional<View> destinationIn(const Node& reader, Wire wire, const Order& order);
  Order preferred(Wire wire, Order order) const;
  Order mergeable(Wire wire, Order order) const;

  const Graph& graph_;
  int32_t capacity_;
  std::vector<Preference> preferences_;
  Packings* packings_;
  std::vector<std::vector<const Node*>> readers_;
  std::vector<WireState> wires_;
  std::vector<Output> outputs_;
  std::deque<Buffer> buffers_;
  std::vector<Lifetime*> lifetimes_;
  std::shared_ptr<const Origin> origin_;
  int lookahead_ = 0;
  Plan plan_;
};

}  // namespace pulsify
