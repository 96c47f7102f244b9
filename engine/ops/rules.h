// The rules of each primitive, which ops.cpp dispatches to. One file holds those of a family.
#pragma once

#include "engine/ops/ops.h"

namespace pulsify::rules {

/// The facts of a node's operands.
struct Operands {
  const Graph& graph;
  const Wires& wires;

  const Fact& operator[](int index) const { return graph.fact(wires[index]); }
  int size() const { return sizeOf(wires); }
};

/// A node that is being planned.
struct Site {
  Planner& planner;
  const Node& node;

  const View& operand(int index) const { return planner.view(node.inputs[index]); }
  const Fact& result(int index = 0) const { return planner.graph().fact(node.output + index); }
  View place(const Order& order, bool loose = false) const { return planner.place(node.output, order, loose); }
  void define(View view, int index = 0) const { planner.define(node.output + index, std::move(view)); }
};

// views.cpp
Fact infer(const op::Transpose& op, Operands in);
Fact infer(const op::Reshape& op, Operands in);
Fact infer(const op::Broadcast& op, Operands in);
Fact infer(const op::Slice& op, Operands in);
Fact infer(const op::Window& op, Operands in);
void prepare(const op::Transpose& op, Site site);
void prepare(const op::Reshape& op, Site site);
void prepare(const op::Broadcast& op, Site site);
void prepare(const op::Slice& op, Site site);
void prepare(const op::Window& op, Site site);

// copies.cpp
Fact infer(const op::Concat& op, Operands in);
Fact infer(const op::Pad& op, Operands in);
Fact infer(const op::Gather& op, Operands in);
void prepare(const op::Concat& op, Site site);
void prepare(const op::Gather& op, Site site);

// map.cpp
Fact infer(const op::Map& op, Operands in);
void prepare(const op::Map& op, Site site);
/// `operands` are broadcast to `result`, which is contiguous along its innermost axis.
void emitMap(Planner& planner, Function function, const View& result, std::vector<View> operands);

// reduce.cpp
Fact infer(const op::Reduce& op, Operands in);
Fact infer(const op::Softmax& op, Operands in);
Fact infer(const op::Normalize& op, Operands in);
void prepare(const op::Reduce& op, Site site);
void prepare(const op::Softmax& op, Site site);
void prepare(const op::Normalize& op, Site site);

// contract.cpp
Fact infer(const op::Contract& op, Operands in);
void prepare(const op::Contract& op, Site site);
/// For the operand of a product with a constant.
Preference preferenceOf(const op::Contract& op, const Dims& operand, const Dims& weights);

// fft.cpp
Fact infer(const op::Fft& op, Operands in);
void prepare(const op::Fft& op, Site site);

// recurrence.cpp
Fact infer(const op::Accumulate& op, Operands in);
std::vector<Fact> infer(const op::Recur& op, Operands in);
void prepare(const op::Accumulate& op, Site site);
void prepare(const op::Recur& op, Site site);

// carry.cpp
std::vector<Fact> infer(const op::Carry& op, Operands in);
void prepare(const op::Carry& op, Site site);

// call.cpp
void prepare(const op::Call& op, Site site);

}  // namespace pulsify::rules
