#include "engine/model/infer_outputs.h"

namespace pulsify {

void inferOutputs(Frontend& file) try {
  if (!file.metadata.contains("infer_outputs")) return;
  Builder builder;
  Values inputs;
  std::optional<std::string> time;
  for (const Port& port : file.inputs) {
    if (!port.ranked) return;
    Dims dims;
    for (const auto& [size, name] : port.dims) {
      if (size < 0 && time && (name.empty() || name != *time)) return;
      if (size < 0) time = name;
      dims.push_back(size < 0 ? Dim::time() : Dim(size));
    }
    inputs.push_back(builder.input({port.type, dims}));
  }

  const Values results = file.lower(builder, inputs, axesBetween(0, sizeOf(file.outputs)));
  for (int i = 0; i < sizeOf(results); i++) {
    Port port{file.outputs[i].name, results[i].type()};
    for (const Dim& dim : results[i].dims()) {
      if (dim.isConstant()) port.dims.push_back({.size = dim.value()});
      else port.dims.push_back({.name = agree(dim, Dim::time()) ? time.value_or("") : port.name + "_length"});
    }
    file.outputs[i] = std::move(port);
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the model may still run, given its dims and constants
}

}  // namespace pulsify
