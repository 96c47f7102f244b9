// The ONNX domain "pulsify": the stages of a pipeline, and the models embedded in it. js/pipeline writes these nodes.
// An attribute is named as the option that a user gives, so that a message names what they wrote.
#pragma once

#include "engine/import/onnx/operation.h"

namespace pulsify::signal {

onnx::Operators operators();

}  // namespace pulsify::signal
