// ONNX models: parsed and linked once, and lowered by the tables in operators.h.
#pragma once

#include "engine/import/frontend.h"

namespace pulsify::onnx {

/// Whether the bytes start as a ModelProto does.
bool recognises(std::string_view bytes);

std::unique_ptr<Frontend> open(const Bytes& bytes, const std::vector<std::string>& cut);

}  // namespace pulsify::onnx
