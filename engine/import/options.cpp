#include "engine/import/options.h"

#include <algorithm>

#include "engine/base/limits.h"
#include "engine/ops/dense_plan.h"

namespace pulsify {
namespace {

std::vector<std::string> declaredDims(const Port& port) {
  std::vector<std::string> dims;
  for (const auto& [size, name] : port.dims) dims.push_back(size >= 0 ? text("{}", size) : name.empty() ? "?" : name);
  return dims;
}

}  // namespace

int indexOf(const std::vector<Port>& ports, const std::string& name, const char* what) {
  std::vector<std::string> names;
  for (const Port& port : ports) {
    if (port.name == name) return sizeOf(names);
    names.push_back(port.name);
  }
  fail(Code::InvalidInput, "the model has no {} '{}'. It has {}", what, name, names);
}

void checkFits(const Port& port, const Fact& fact, int freeAxis) {
  check(fact.type == port.type, Code::InvalidInput, "the input '{}' is {}, and the model needs {}", port.name,
        fact.type, port.type);
  check(fact.rank() <= limits::kRank, Code::Limit, "the input '{}' has {} axes, and the limit is {}", port.name,
        fact.rank(), limits::kRank);
  bool fits = !port.ranked || fact.rank() == sizeOf(port.dims);
  for (int axis = 0; fits && axis < sizeOf(port.dims); axis++)
    fits = axis == freeAxis || port.dims[axis].size < 0 || fact.dims[axis] == port.dims[axis].size;
  if (!fits)
    fail(Code::InvalidInput, "the input '{}' has the shape {}, and the model needs {}", port.name, fact.dims,
         declaredDims(port));
}

Dims dimsFor(const Port& port, const StreamOptions& options, int timeAxis) {
  Dims dims;
  if (const auto given = options.dims.find(port.name); given != options.dims.end()) {
    dims = dimsOf(given->second);
  } else {
    check(port.ranked, Code::InvalidInput, "the model does not say what shape its input '{}' has. Give it in `dims`",
          port.name);
    for (const DeclaredDim& dim : port.dims) dims.emplace_back(dim.size < 0 ? 1 : dim.size);
  }
  check(timeAxis < sizeOf(dims), Code::InvalidInput, "the input '{}' has {} axes, so time cannot be axis {}", port.name,
        dims.size(), timeAxis);
  for (int axis = 0; axis < sizeOf(dims); axis++)
    check(axis == timeAxis || dims[axis].value() >= 0, Code::InvalidInput,
          "the dims {} of '{}' leave axis {} open, and only a time axis may be", dims, port.name, axis);
  if (timeAxis >= 0) dims[timeAxis] = Dim::time();
  checkFits(port, {port.type, dims}, timeAxis);
  return dims;
}

Tensor fittedTo(const Port& port, const Tensor& value, const StreamOptions& options) {
  Tensor fitted = value;
  if (value.size() == 1) {
    const Dims dims = port.ranked || options.dims.contains(port.name) ? dimsFor(port, options) : dimsOf(value.shape());
    fitted = value.reshaped(Ints(dims.size(), 1));
    fitted = evaluate(op::Map{Function::Cast, port.type}, {&fitted, 1})[0];
    check(isFloat(port.type) || fitted.real(0) == value.real(0), Code::InvalidInput,
          "the input '{}' is {}, which cannot hold {}", port.name, port.type, value.real(0));
    fitted = evaluate(op::Broadcast{dims}, {&fitted, 1})[0];
  }
  checkFits(port, {fitted.type(), dimsOf(fitted.shape())});
  return fitted;
}

void checkNames(const Frontend& model, const StreamOptions& options) {
  std::vector<bool> hasRole(model.inputs.size());
  const auto giveRole = [&](const auto& byName) {
    for (const auto& entry : byName) {
      const int input = indexOf(model.inputs, entry.first, "input");
      check(!hasRole[input], Code::InvalidInput,
            "the input '{}' is in more than one of `axis`, `state`, `constants` and `controls`", entry.first);
      hasRole[input] = true;
    }
  };
  giveRole(options.constants);
  giveRole(options.controls);
  giveRole(options.axis);
  if (options.state) giveRole(*options.state);
  for (const auto& entry : options.dims) indexOf(model.inputs, entry.first, "input");
}

Axes wantedOutputs(const Frontend& model, const StreamOptions& options) {
  if (!options.outputs) return axesBetween(0, sizeOf(model.outputs));
  Axes wanted;
  for (const std::string& name : *options.outputs)
    if (const int output = indexOf(model.outputs, name, "output"); !contains(wanted, output)) wanted.push_back(output);
  return wanted;
}

}  // namespace pulsify
