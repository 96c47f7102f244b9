// The operators that the importer knows, one table for each family. docs/operators.md is generated from them.
#pragma once

#include "engine/import/formulas.h"
#include "engine/import/onnx/operation.h"

namespace pulsify::onnx {

inline constexpr int kNewestOpset = 29;

/// Null if the importer lacks it.
const Operator* findOperator(std::string_view domain, std::string_view name);

Operators attentionOperators();
Operators constantOperators();
Operators controlOperators();
Operators convolutionOperators();
Operators elementwiseOperators();
Operators imageOperators();
Operators indexingOperators();
Operators linearOperators();
Operators microsoftOperators();
Operators microsoftQuantizedOperators();
Operators normalizationOperators();
Operators quantizationOperators();
Operators recurrentOperators();
Operators reductionOperators();
Operators regionOperators();
Operators searchOperators();
Operators sequenceOperators();
Operators shapeOperators();
Operators spectralOperators();

}  // namespace pulsify::onnx
