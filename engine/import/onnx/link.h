// Prepares a parsed file for lowering, once, so that a lowering looks up no name: values get slots, nodes get their
// operators and an order, and nodes that no output needs are dropped.
#pragma once

#include "engine/import/onnx/file.h"

namespace pulsify::onnx {

/// Fills in the fields that file.h marks as set by `link`, and counts the operators. An input that has an initializer
/// is no input any more. The names in `cut` become inputs, in place of those that nothing needs then.
std::map<std::string, int> link(File& file, const std::vector<std::string>& cut);

}  // namespace pulsify::onnx
