// Runs a model that was exported as one step over a sequence of steps.
#pragma once

#include "engine/import/options.h"

namespace pulsify {

/// The part that each input and output of a step model plays, as indices of its ports.
struct StepRoles {
  Axes frames;        ///< Inputs that get a new value at each step.
  Axes stateInputs;   ///< They start at zero.
  Axes stateOutputs;  ///< The output that feeds each state input.
  Axes results;       ///< `options.outputs`, or else the outputs that are not state.
};

/// Takes the state pairs from `options`, or finds them by name and shape. Constants and controls play no part.
StepRoles findRoles(const Frontend& model, const StreamOptions& options);

/// `inputs` has an entry for each of the model's. That of a frame input has a new first axis that counts steps, that
/// of a state input is ignored, and any other is the same at every step. Each result has a first axis of steps.
Values lowerStepped(const Frontend& model, const StepRoles& roles, const StreamOptions& options, const Values& inputs);

}  // namespace pulsify
