// The part of the Planner that chooses where results go, and in what order their axes lie, by looking at their readers.
#include <algorithm>

#include "engine/graph/regroup.h"
#include "engine/plan/planner.h"

namespace pulsify {
namespace {

/// How many nodes ahead, and how many readers of a wire, are looked at. It bounds time and recursion in any graph.
constexpr int kLookahead = 12;

/// The order in which the axes of each group are neighbours, so that strides can express the Reshape.
Order gathered(const Order& order, std::vector<AxisGroup> groups) {
  for (AxisGroup& group : groups) group.to = group.from;
  return regrouped(order, groups, sizeOf(order));
}

Order afterTranspose(const Order& order, const op::Transpose& transpose) {
  return permuted(inverseOf(transpose.order), order);
}

}  // namespace

Order Planner::preferred(Wire wire, Order order) const {
  return preferences_[wire].firm ? withInnermost(std::move(order), preferences_[wire].axis) : order;
}

const View& Planner::asPreferred(Wire wire) {
  if (preferences_[wire].firm && !view(wire).isContiguous(preferences_[wire].axis))
    define(wire, arranged(view(wire), preferred(wire, view(wire).order())));
  return view(wire);
}

Order Planner::mergeable(Wire wire, Order order) const {
  // Follows the first reader through nodes that keep the order, to the first Reshape that merges axes.
  Axes source = axesBetween(0, sizeOf(order));  // For each axis of the wire reached, that of the first, or -1.
  for (int i = 0; i < kLookahead && !readers_[wire].empty() && readers_[wire][0]; i++) {
    const Node& reader = *readers_[wire][0];
    if (const auto* transpose = reader.as<op::Transpose>()) {
      source = permuted(source, transpose->order);
    } else if (reader.as<op::Reshape>()) {
      auto groups = regroup(graph_.dims(wire), graph_.dims(reader.output)).value_or(std::vector<AxisGroup>());
      Axes next(graph_.fact(reader.output).rank(), -1);
      bool merges = false;
      for (AxisGroup& group : groups) {
        group.from = permuted(source, group.from);
        std::erase(group.from, -1);
        merges = merges || group.from.size() > 1;
        if (group.from.size() == 1) next[group.to.back()] = group.from[0];
      }
      if (merges) return gathered(order, std::move(groups));
      source = next;
    } else if (!reader.as<op::Map>()) {
      break;
    }
    wire = reader.output;
  }
  return order;
}

std::optional<View> Planner::destinationIn(const Node& reader, Wire wire, const Order& order) {
  const Dims& dims = graph_.dims(wire);
  if (const auto* transpose = reader.as<op::Transpose>()) {
    if (const auto view = destinationOf(reader.output, afterTranspose(order, *transpose)))
      return view->transposed(inverseOf(transpose->order));
  } else if (const auto* reshape = reader.as<op::Reshape>()) {
    if (const auto groups = regroup(dims, reshape->dims))
      if (const auto view = destinationOf(reader.output, regrouped(order, *groups, sizeOf(reshape->dims))))
        return view->reshaped(dims);
  } else if (const auto* concat = reader.as<op::Concat>(); concat && sizeOf(reader.inputs) <= 64) {
    int64_t start = 0;
    for (int i = 0; reader.inputs[i] != wire; i++) start += graph_.dims(reader.inputs[i])[concat->axis].value();
    return placeConcat(reader.output, order).sliced(concat->axis, start, dims[concat->axis]);
  }
  return {};
}

std::optional<View> Planner::destinationOf(Wire wire, const Order& order) {
  if (wires_[wire].output >= 0) {
    std::optional<View>& destination = outputs_[wires_[wire].output].destination;
    if (!destination) destination = external(denseView(graph_.fact(wire), preferred(wire, order)));
    return destination;
  }
  if (lookahead_ == kLookahead) return {};
  lookahead_++;
  std::optional<View> found;
  for (int i = 0; i < std::min(sizeOf(readers_[wire]), 4) && !found; i++)
    if (const Node* reader = readers_[wire][i]) found = destinationIn(*reader, wire, order);
  lookahead_--;
  return found;
}

View Planner::place(Wire wire, const Order& order, bool loose) {
  const Fact& fact = graph_.fact(wire);
  const int inner = innermostOf(order, fact.dims);
  Order chosen = mergeable(wire, loose ? preferred(wire, order) : order);
  if (!loose && innermostOf(chosen, fact.dims) != inner) chosen = order;
  std::optional<View> view = destinationOf(wire, chosen);
  if (view && !loose && inner >= 0 && !view->isContiguous(inner)) view.reset();
  define(wire, view ? *view : scratch(fact, chosen));
  return this->view(wire);
}

View Planner::placeConcat(Wire wire, const Order& order) {
  if (wires_[wire].view) return view(wire);
  // Parts can be copied into any order, so the readers have their way, even with the innermost axis.
  return place(wire, mergeable(wire, preferred(wire, order)));
}

int Planner::expect(Wire wire, View destination) {
  const int output = expectAnyOrder(wire);
  outputs_[output].destination = std::move(destination);
  return output;
}

int Planner::expectAnyOrder(Wire wire) {
  if (wires_[wire].output < 0) wires_[wire].output = sizeOf(outputs_);
  outputs_.push_back({wire, {}});
  return sizeOf(outputs_) - 1;
}

View Planner::deliver(int output) {
  auto& [wire, destination] = outputs_[output];
  if (!destination) destination = external(denseView(graph_.fact(wire), preferred(wire, view(wire).order())));
  setOrigin(graph_.producer(wire).origin);
  copy(*destination, view(wire));
  return *destination;
}

}  // namespace pulsify
