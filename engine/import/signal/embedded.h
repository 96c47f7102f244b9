// Nodes that hold a whole model file, which is lowered into the pipeline's own graph. Their attributes:
//
//   model              the file's bytes
//   fileNames, files   its external data
//   cut                the tensors at which it is cut
//   inputs, outputs    its names for the node's operands and results
#pragma once

#include "engine/import/onnx/operation.h"

namespace pulsify::signal {

/// Runs the model on whole operands. `axis:NAME` frees an input's axis of fixed length, as `freeTime` does.
Value applyModel(onnx::Operation& node);

/// Runs it once for each index of the first axis of the first `stepped` operands. `stateInputs` and `stateOutputs`
/// pair up its state, and `dims:NAME` fixes an input's open dims.
Value stepModel(onnx::Operation& node);

}  // namespace pulsify::signal
