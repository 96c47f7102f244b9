// Formulas that hand state along a first axis.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

/// States, and either whole sequences or one element of each.
struct Carried {
  Values states;
  Values sequences;
};

/// Runs `body` for each index of the sequences' first axis, and gives the last states and the stacked results.
/// There is at least one sequence (`position` makes a counter), and each state must keep its type and dims.
/// The body may use any outer value; what depends on outer values alone is computed once, outside.
Carried scan(const Carried& first, const std::function<Carried(Builder&, const Carried&)>& body);

/// A GRU or LSTM layer on the fused kernel: Float32, constant weights, the usual activations. Anything else is a
/// `scan`. See Cell for the order of the gates.
struct RecurrentLayer {
  Cell cell;
  Value inputWeights;      ///< [directions, gates * hidden, inputs]
  Value recurrentWeights;  ///< [directions, gates * hidden, hidden]
  Value inputBias;         ///< [directions, gates * hidden]
  Value recurrentBias;     ///< Likewise.
  std::array<bool, 2> backward{};
};

/// `x` is [steps, batch, inputs], and each of `states` [directions, batch, hidden]. The one resulting sequence is
/// [steps, directions, batch, hidden].
Carried recur(const RecurrentLayer& layer, Value x, const Values& states);

}  // namespace pulsify
