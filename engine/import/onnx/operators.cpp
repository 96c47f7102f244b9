#include "engine/import/onnx/operators.h"

#include "engine/import/signal/operators.h"

namespace pulsify::onnx {
namespace {

struct Family {
  std::string_view domain;
  Operators (*operators)();
};

constexpr Family kFamilies[] = {
    {"", shapeOperators},
    {"", constantOperators},
    {"", elementwiseOperators},
    {"", indexingOperators},
    {"", linearOperators},
    {"", convolutionOperators},
    {"", reductionOperators},
    {"", normalizationOperators},
    {"", recurrentOperators},
    {"", controlOperators},
    {"", sequenceOperators},
    {"", spectralOperators},
    {"", quantizationOperators},
    {"", attentionOperators},
    {"", imageOperators},
    {"", regionOperators},
    {"", searchOperators},
    {"com.microsoft", microsoftOperators},
    {"com.microsoft", microsoftQuantizedOperators},
    {"pulsify", signal::operators},
};

}  // namespace

const Operator* findOperator(std::string_view domain, std::string_view name) {
  for (const Family& family : kFamilies) {
    if (family.domain != domain) continue;
    for (const Operator& known : family.operators()) {
      if (name == known.name) return &known;
    }
  }
  return nullptr;
}

}  // namespace pulsify::onnx
