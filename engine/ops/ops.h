// What every primitive has: a shape rule, an axis map, and a way to become steps of a plan.
#pragma once

#include "engine/plan/planner.h"

namespace pulsify {

/// The facts of a primitive's results. Throws if its operands do not fit it.
std::vector<Fact> inferFacts(const Graph& graph, const Op& op, const Wires& operands);

/// Appends a node with the facts that follow from its operands.
const Node& appendNode(Graph& graph, const Op& op, const Wires& operands, std::shared_ptr<const Origin> origin = {});

/// Whether the node treats this axis of this operand as a batch: each index on it is computed alone, and alike.
/// Such a node streams as it is when time lies there.
bool carriesAxis(const Graph& graph, const Node& node, int operand, int axis);

/// For each wire, the axis that its readers would like contiguous. `ofOutputs` may be empty.
std::vector<Preference> preferencesOf(const Graph& graph, std::span<const Preference> ofOutputs = {});

/// Plans every node of the planner's graph, whose inputs are defined already.
void planNodes(Planner& planner);

/// The dims that operands of one rank broadcast to.
Dims broadcastDims(const Dims& a, const Dims& b);

/// The length of an axis on which two operands must agree.
Dim commonDim(const Dim& a, const Dim& b, const Dims& ofA, const Dims& ofB);

}  // namespace pulsify
