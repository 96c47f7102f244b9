// A pipeline and a TensorFlow graph do not declare their outputs' dims, so only lowering shows what they are.
#pragma once

#include "engine/import/frontend.h"

namespace pulsify {

/// Fills in the types and dims of the outputs, if the file's metadata has "infer_outputs". They stay undeclared where
/// they depend on more than one open dim or on an input's value, or where the graph has a fault, which a run reports.
void inferOutputs(Frontend& file);

}  // namespace pulsify
