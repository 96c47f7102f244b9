#include "engine/import/onnx/file.h"

#include "engine/base/limits.h"
#include "engine/import/protobuf.h"
#include "engine/import/structure.h"

namespace pulsify::onnx {
namespace {

DeclaredDim readDim(std::string_view message) {
  using Tag = TensorShapeProto_Dimension;
  DeclaredDim dim;
  for (Message<Tag> field(message); field.next();) {
    if (field.tag() == Tag::dim_value) dim.size = std::max<int64_t>(field.integer(), -1);
    if (field.tag() == Tag::dim_param) dim.name = field.bytes();
  }
  return dim;
}

void readTensorType(std::string_view message, FilePort& into) {
  for (Message<TypeProto_Tensor> field(message); field.next();) {
    if (field.tag() == TypeProto_Tensor::elem_type) into.stored = static_cast<DataType>(field.integer());
    if (field.tag() != TypeProto_Tensor::shape) continue;
    into.port.ranked = true;
    for (Message<TensorShapeProto> shape(field.bytes()); shape.next();) {
      if (shape.tag() == TensorShapeProto::dim) into.port.dims.push_back(readDim(shape.bytes()));
      check(sizeOf(into.port.dims) <= limits::kRank, Code::Limit, "'{}' has more than {} axes", into.port.name,
            limits::kRank);
    }
  }
}

FilePort readPort(std::string_view message) {
  FilePort result{{.ranked = false}};
  for (Message<ValueInfoProto> field(message); field.next();) {
    if (field.tag() == ValueInfoProto::name) result.port.name = field.bytes();
    if (field.tag() != ValueInfoProto::type) continue;
    for (Message<TypeProto> type(field.bytes()); type.next();) {
      if (type.tag() == TypeProto::tensor_type) readTensorType(type.bytes(), result);
      else if (type.tag() != TypeProto::denotation) result.isTensor = false;
    }
  }
  return result;
}

/// The default domain has two names.
std::string_view domainOf(std::string_view name) { return name == "ai.onnx" ? "" : name; }

Opset readOpset(std::string_view message) {
  Opset opset;
  for (Message<OperatorSetIdProto> field(message); field.next();) {
    if (field.tag() == OperatorSetIdProto::domain) opset.domain = domainOf(field.bytes());
    if (field.tag() == OperatorSetIdProto::version) opset.version = static_cast<int>(field.integer());
  }
  return opset;
}

/// Early files leave out an attribute's type, and some writers leave out a value that is zero.
void complete(Attribute& attribute, AttributeType seen) {
  if (attribute.type == AttributeType::UNDEFINED) attribute.type = seen;
  if (attribute.type == AttributeType::INT) attribute.integers.resize(1);
  if (attribute.type == AttributeType::FLOAT) attribute.reals.resize(1);
  if (attribute.type == AttributeType::STRING) attribute.texts.resize(1);
  if (attribute.tensor) attribute.type = AttributeType::TENSOR;
}

class Parser {
 public:
  File model(std::string_view message) {
    std::vector<Opset> opsets;
    for (Message<ModelProto> field(message); field.next();) {
      switch (field.tag()) {
        case ModelProto::graph: file_.main = graph(field.bytes()); break;
        case ModelProto::functions: file_.functions.push_back(function(field.bytes())); break;
        case ModelProto::opset_import: opsets.push_back(readOpset(field.bytes())); break;
        case ModelProto::metadata_props: {
          const auto [key, value] = readEntry(field.bytes());
          file_.metadata[std::string(key)] = value;
          break;
        }
        default: break;
      }
    }
    check(file_.main && !opsets.empty(), Code::InvalidModel,
          "the model has no graph or no opset, so the file is damaged or cut off; export or download it again");
    file_.main->opsets = std::move(opsets);
    return std::move(file_);
  }

 private:
  FileGraph* newGraph() { return file_.graphs.emplace_back(std::make_unique<FileGraph>()).get(); }

  const StoredTensor* tensor(std::string_view message, bool sparse) {
    return file_.tensors.emplace_back(std::make_unique<StoredTensor>(message, sparse)).get();
  }

  FileGraph* graph(std::string_view message) {
    using Tag = GraphProto;
    const Nesting nesting;
    FileGraph* result = newGraph();
    for (Message<Tag> field(message); field.next();) {
      switch (field.tag()) {
        case Tag::node: readNode(field.bytes(), result->nodes.emplace_back()); break;
        case Tag::initializer:
        case Tag::sparse_initializer:
          result->initializers.push_back(tensor(field.bytes(), field.tag() == Tag::sparse_initializer));
          break;
        case Tag::input: result->inputPorts.push_back(readPort(field.bytes())); break;
        case Tag::output: result->outputPorts.push_back(readPort(field.bytes())); break;
        case Tag::value_info: result->innerPorts.push_back(readPort(field.bytes())); break;
        default: break;
      }
    }
    return result;
  }

  FileGraph* function(std::string_view message) {
    using Tag = FunctionProto;
    FileGraph* result = newGraph();
    for (Message<Tag> field(message); field.next();) {
      switch (field.tag()) {
        case Tag::name: result->name = field.bytes(); break;
        case Tag::domain: result->domain = domainOf(field.bytes()); break;
        case Tag::overload: result->overload = field.bytes(); break;
        case Tag::node: readNode(field.bytes(), result->nodes.emplace_back()); break;
        case Tag::input: result->inputPorts.emplace_back().port.name = field.bytes(); break;
        case Tag::output: result->outputPorts.emplace_back().port.name = field.bytes(); break;
        case Tag::attribute_proto: readAttribute(field.bytes(), result->defaults.emplace_back()); break;
        case Tag::opset_import: result->opsets.push_back(readOpset(field.bytes())); break;
        default: break;
      }
    }
    return result;
  }

  void readNode(std::string_view message, FileNode& node) {
    using Tag = NodeProto;
    check(++nodes_ <= limits::kNodes, Code::Limit, "the model has more than {} nodes", limits::kNodes);
    for (Message<Tag> field(message); field.next();) {
      switch (field.tag()) {
        case Tag::input: node.inputNames.push_back(field.bytes()); break;
        case Tag::output: node.outputNames.push_back(field.bytes()); break;
        case Tag::name: node.name = field.bytes(); break;
        case Tag::op_type: node.type = field.bytes(); break;
        case Tag::domain: node.domain = domainOf(field.bytes()); break;
        case Tag::overload: node.overload = field.bytes(); break;
        case Tag::attribute: readAttribute(field.bytes(), node.attributes.emplace_back()); break;
        default: break;
      }
    }
  }

  void readAttribute(std::string_view message, Attribute& into) {
    using Tag = AttributeProto;
    using enum AttributeType;
    AttributeType seen = UNDEFINED;
    for (Message<Tag> field(message); field.next();) {
      const Tag tag = field.tag();
      if (tag == Tag::name) into.name = field.bytes();
      if (tag == Tag::ref_attr_name) into.reference = field.bytes();
      if (tag == Tag::type) into.type = static_cast<AttributeType>(field.integer());
      if (tag == Tag::t || tag == Tag::sparse_tensor) into.tensor = tensor(field.bytes(), tag != Tag::t);
      if (tag == Tag::g) {
        into.graph = graph(field.bytes());
        seen = GRAPH;
      } else if (tag == Tag::i || tag == Tag::ints) {
        field.appendIntegers(into.integers);
        seen = tag == Tag::i ? INT : INTS;
      } else if (tag == Tag::f || tag == Tag::floats) {
        field.appendFloats(into.reals);
        seen = tag == Tag::f ? FLOAT : FLOATS;
      } else if (tag == Tag::s || tag == Tag::strings) {
        into.texts.push_back(field.bytes());
        seen = tag == Tag::s ? STRING : STRINGS;
      }
    }
    complete(into, seen);
  }

  File file_;
  int nodes_ = 0;
};

}  // namespace

File parse(std::string_view bytes) { return Parser().model(bytes); }

}  // namespace pulsify::onnx
