// Turns a parsed file into a graph that can be lowered, and finds out now whatever would stop that.
#pragma once

#include "engine/import/tensorflow/file.h"

namespace pulsify::tensorflow {

struct Linked {
  Axes order;   ///< The nodes outside loops that the outputs need, each after those that it reads.
  Axes inputs;  ///< The Placeholder for each input.
  std::vector<Edge> outputs;
};

/// Fills in the ports, operators and metadata of `model`.
///
/// A GraphDef names no inputs or outputs. The outputs are the nodes that nothing reads, and the inputs are the tensors
/// in `cut`, then the placeholders and decoded samples that the outputs still need.
Linked link(File& file, const std::vector<std::string>& cut, Frontend& model);

}  // namespace pulsify::tensorflow
