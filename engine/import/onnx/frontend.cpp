#include "engine/import/onnx/frontend.h"

#include "engine/compose/arithmetic.h"
#include "engine/import/onnx/link.h"
#include "engine/import/onnx/scope.h"
#include "engine/import/protobuf.h"

namespace pulsify::onnx {
namespace {

Port portOf(const FilePort& declared, bool isInput) {
  Port port = declared.port;
  const char* role = isInput ? "input" : "output";
  check(declared.isTensor, Code::Unsupported,
        "the {} '{}' is a sequence, a map or an optional, and a model must take and give tensors", role, port.name);
  if (declared.stored == DataType::UNDEFINED) {
    require(!isInput, "the input '{}' has no type", port.name);
    return port;
  }
  const std::optional<Type> type = exactType(declared.stored);
  check(declared.stored != DataType::STRING, Code::Unsupported,
        "the {} '{}' holds strings, which are not supported; handle text outside the model", role, port.name);
  check(type.has_value(), Code::Unsupported,
        "the {} '{}' has ONNX's element type {}, which no typed array holds; cast it inside the model", role, port.name,
        static_cast<int>(declared.stored));
  port.type = *type;
  return port;
}

class Model final : public Frontend {
 public:
  Model(const Bytes& bytes, const std::vector<std::string>& cut) : bytes_(bytes), file_(parse(textOf(bytes))) {
    operators = link(file_, cut);
    metadata = std::move(file_.metadata);
    require(!file_.main->outputPorts.empty(), "the model has no outputs");
    for (const FilePort& input : file_.main->inputPorts) inputs.push_back(portOf(input, true));
    for (const FilePort& output : file_.main->outputPorts) outputs.push_back(portOf(output, false));
    for (const auto& tensor : file_.tensors) {
      if (!tensor->location.empty()) externalFiles[std::string(tensor->location)];
    }
  }

  Values lower(Builder& builder, const Values& given, const Axes& wanted) const override {
    invariant(given.size() == inputs.size(), "each input of a model has a value");
    Items items;
    for (int i = 0; i < sizeOf(given); i++) {
      const DataType stored = file_.main->inputPorts[i].stored;
      items.push_back({cast(given[i], computedType(stored)), nullptr, stored});
    }
    Lowering lowering{builder, externalFiles};
    Values results;
    for (const Item& item : Scope(lowering, *file_.main).runFor(wanted, items)) {
      const Port& port = outputs[wanted[results.size()]];
      require(item.isTensor(), "the output '{}' is not a tensor", port.name);
      results.push_back(port.type == Type::Float16 ? cast(item.tensor, Type::Float16) : item.tensor);
    }
    return results;
  }

 private:
  Bytes bytes_;  ///< `file_` has views of them.
  File file_;
};

}  // namespace

bool recognises(std::string_view bytes) try {
  // Writers put fields in the order of their numbers, and the first, ir_version, is an integer. A GraphDef's is a node.
  // No field starts with a zero, which tells a file that starts with a 32-bit 8.
  Message<ModelProto> field(bytes);
  if (!field.next()) return false;
  if (field.tag() == ModelProto::ir_version) return !field.isBytes() && (bytes.size() < 3 || bytes[2] != 0);
  while (field.tag() != ModelProto::graph) {
    if (!field.next()) return false;
  }
  return field.isBytes();
} catch (const Error&) {
  return false;
}

std::unique_ptr<Frontend> open(const Bytes& bytes, const std::vector<std::string>& cut) {
  return std::make_unique<Model>(bytes, cut);
}

}  // namespace pulsify::onnx
