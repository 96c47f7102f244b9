#include "engine/import/signal/embedded.h"

#include <algorithm>
#include <utility>

#include "engine/compose/arithmetic.h"
#include "engine/import/stepped.h"
#include "engine/passes/rewrite.h"
#include "engine/pulse/free.h"

namespace pulsify::signal {
namespace {

using onnx::Operation;

Bytes copyOf(std::string_view content) { return Bytes::copyOf(std::as_bytes(std::span(content))); }

/// Two lists of texts, side by side.
std::map<std::string, std::string_view> table(const Operation& node, const char* keys, const char* values) {
  const onnx::Names &left = node.strings(keys), &right = node.strings(values);
  onnx::require(left.size() == right.size(), "{} and {} differ in length", keys, values);
  std::map<std::string, std::string_view> result;
  for (size_t i = 0; i < left.size(); i++) result.emplace(left[i], right[i]);
  return result;
}

/// A node's model, with the values that the node gives it and the outputs that the graph reads.
struct Embedded {
  explicit Embedded(Operation& node) : node(node) {
    const onnx::Names& cut = node.strings("cut");
    model = openModel(copyOf(node.string("model")), {cut.begin(), cut.end()});
    for (const auto& [name, content] : table(node, "fileNames", "files")) model->externalFiles[name] = copyOf(content);
    inputs.resize(model->inputs.size());

    const onnx::Names& outputs = node.strings("outputs");
    options.outputs.emplace();
    for (int i = 0; i < sizeOf(outputs); i++) {
      if (!node.wants(i)) continue;
      wanted.push_back(i);
      options.outputs->emplace_back(outputs[i]);
    }
  }

  /// Gives each operand to its input. The first `stepped` have an extra first axis.
  void connect(int64_t stepped) {
    const onnx::Names& names = node.strings("inputs");
    for (int i = 0; i < sizeOf(names); i++) {
      const int index = indexOf(model->inputs, std::string(names[i]), "input");
      const Port& port = model->inputs[index];
      Value value = port.type == Type::Float16 ? cast(node[i], port.type) : node[i];
      if (i < stepped) {
        check(value.rank() > 0, Code::InvalidInput, "'{}' needs a first axis that counts steps", port.name);
        const Dims frame(value.dims().begin() + 1, value.dims().end());
        checkFits(port, {value.type(), frame});
        options.dims[port.name] = shapeOf(frame);
      } else {
        if (value.constant()) value = node.builder().constant(fittedTo(port, *value.constant(), options));
        checkFits(port, value.fact(), freedAxis(port));
        options.controls[port.name] = Tensor::scalar(port.type, 0);  // only its role is read
      }
      inputs[index] = value;
    }
  }

  /// The axis of fixed length on which the node gives the input a longer sequence, or -1.
  int freedAxis(const Port& port) const {
    const std::string attribute = "axis:" + port.name;
    if (!node.has(attribute.c_str()) || !port.ranked) return -1;
    const int64_t axis = node.integer(attribute.c_str());
    const int rank = sizeOf(port.dims);
    check(axis >= -rank && axis < rank, Code::InvalidInput, "the input '{}' has no axis {}", port.name, axis);
    const auto place = static_cast<int>((axis + rank) % rank);
    return port.dims[place].size < 0 ? -1 : place;
  }

  /// Throws for an input that has no value, unless it is `state`.
  void checkConnected(const Axes& state) const {
    for (int i = 0; i < sizeOf(inputs); i++) {
      const bool given = inputs[i].builder != nullptr;
      check(
          given != contains(state, i), Code::InvalidInput,
          given ? "the model's input '{}' is given a value, but is state" : "the model's input '{}' is given no value",
          model->inputs[i].name);
    }
  }

  Value give(const Values& results) {
    Value first;
    for (int i = 0; i < sizeOf(wanted); i++) {
      first = node.give(wanted[i], results[i].type() == Type::Float16 ? cast(results[i], Type::Float32) : results[i]);
    }
    return first;
  }

  Operation& node;
  std::unique_ptr<Frontend> model;
  StreamOptions options;
  Values inputs;
  Axes wanted;  ///< The node's outputs that `options.outputs` name.
};

/// Copies the nodes of `graph`, with `operands` for its inputs, and returns its outputs.
Values splice(Builder& builder, const Graph& graph, const Values& operands) {
  Values values(graph.wireCount());
  for (int i = 0; i < sizeOf(operands); i++) values[graph.inputs[i]] = operands[i];
  for (const Node& node : graph.nodes()) {
    if (node.as<op::Input>()) continue;
    buildAs(builder, node.origin, [&] {
      std::ranges::copy(builder.addAll(node.op, permuted(values, node.inputs)), values.begin() + node.output);
    });
  }
  return permuted(values, graph.outputs);
}

/// Lowers the model on its own at the length that it declares, frees it, and copies the result into the pipeline.
Values lowerFreed(const Embedded& embedded, const Axes& outputs) {
  Builder alone;
  Values inputs, operands;
  Axes timeAxes;
  std::optional<Dim> length;
  int64_t size = 0;
  for (int i = 0; i < sizeOf(embedded.inputs); i++) {
    const Value value = embedded.inputs[i];
    const Port& port = embedded.model->inputs[i];
    const int axis = embedded.freedAxis(port);
    Fact fact = value.fact();
    if (axis >= 0) {
      check(!length || (agree(*length, fact.dims[axis]) && size == port.dims[axis].size), Code::InvalidInput,
            "the axes that are freed must have one length, and that of '{}' differs", port.name);
      length = std::exchange(fact.dims[axis], size = port.dims[axis].size);
    }
    check(timeAxesOf(fact.dims).empty(), Code::InvalidInput, "the input '{}' has time on an axis that is not freed",
          port.name);
    if (value.constant() && axis < 0) {
      inputs.push_back(alone.constant(*value.constant()));
      continue;
    }
    inputs.push_back(alone.input(fact));
    operands.push_back(value);
    timeAxes.push_back(axis);
  }
  check(length->most() >= static_cast<double>(size), Code::InvalidInput, "the model takes {} frames, and has only {}",
        size, *length);
  const Graph freed = freeTime(alone.finish(embedded.model->lower(alone, inputs, outputs)), timeAxes);
  const Graph fitted = rewrite(freed, {}, [&](const Dim& dim) { return dim.over(*length); });
  return splice(embedded.node.builder(), fitted, operands);
}

}  // namespace

Value applyModel(Operation& node) {
  Embedded embedded(node);
  embedded.connect(0);
  embedded.checkConnected({});
  Axes outputs;
  for (const std::string& name : *embedded.options.outputs) {
    outputs.push_back(indexOf(embedded.model->outputs, name, "output"));
  }
  const auto isFreed = [&](const Port& port) { return embedded.freedAxis(port) >= 0; };
  if (std::ranges::any_of(embedded.model->inputs, isFreed)) return embedded.give(lowerFreed(embedded, outputs));
  return embedded.give(embedded.model->lower(node.builder(), embedded.inputs, outputs));
}

Value stepModel(Operation& node) {
  Embedded embedded(node);
  StreamOptions& options = embedded.options;
  for (const Port& port : embedded.model->inputs) {
    const std::string attribute = "dims:" + port.name;
    if (node.has(attribute.c_str())) options.dims[port.name] = node.integers(attribute.c_str());
  }
  if (node.has("stateInputs")) {
    const auto pairs = table(node, "stateInputs", "stateOutputs");
    options.state.emplace(pairs.begin(), pairs.end());
  }
  embedded.connect(node.integer("stepped"));
  const StepRoles roles = findRoles(*embedded.model, options);
  embedded.checkConnected(roles.stateInputs);
  return embedded.give(lowerStepped(*embedded.model, roles, options, embedded.inputs));
}

}  // namespace pulsify::signal
