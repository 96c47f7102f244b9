#include "engine/import/tensorflow/file.h"

#include <cstring>

#include "engine/base/limits.h"
#include "engine/import/protobuf.h"

namespace pulsify::tensorflow {
namespace {

void readValue(std::string_view message, Attribute& attribute) {
  for (Message<AttrValue> field(message); field.next();) {
    switch (field.tag()) {
      case AttrValue::i:
      case AttrValue::b:
      case AttrValue::type: attribute.integers = {field.integer()}; break;
      case AttrValue::f: attribute.real = field.real(); break;
      case AttrValue::s:
      case AttrValue::shape:
      case AttrValue::tensor: attribute.bytes = field.bytes(); break;
      case AttrValue::list:
        for (Message<AttrValue_ListValue> item(field.bytes()); item.next();) {
          const bool isInteger = item.tag() == AttrValue_ListValue::i || item.tag() == AttrValue_ListValue::type;
          if (isInteger) item.appendIntegers(attribute.integers);
        }
        break;
      default: break;
    }
  }
}

void readNode(std::string_view message, FileNode& node) {
  for (Message<NodeDef> field(message); field.next();) {
    if (field.tag() == NodeDef::name) node.name = field.bytes();
    if (field.tag() == NodeDef::op) node.op = field.bytes();
    if (field.tag() == NodeDef::input) node.inputNames.push_back(field.bytes());
    if (field.tag() != NodeDef::attr) continue;
    Attribute& attribute = node.attributes.emplace_back();
    for (Message<NodeDef_AttrEntry> entry(field.bytes()); entry.next();) {
      if (entry.tag() == NodeDef_AttrEntry::key) attribute.name = entry.bytes();
      if (entry.tag() == NodeDef_AttrEntry::value) readValue(entry.bytes(), attribute);
    }
  }
  check(!node.name.empty() && !node.op.empty(), Code::InvalidModel, "a node of the graph has no name or no operator");
}

/// Elements that came as a list. If there are too few, the last is repeated.
void fillFromList(const Tensor& tensor, size_t width, std::string listed, const Ints& integers) {
  // The low bytes of an integer are the element, also for a half, which is listed by its bits.
  for (int64_t element : integers) {
    if (tensor.type() == Type::Bool) element = element != 0;
    listed.append(reinterpret_cast<const char*>(&element), width);
  }
  const std::span<std::byte> to = tensor.bytes();
  check(listed.size() <= to.size() && listed.size() % width == 0, Code::InvalidModel,
        "it lists values that do not fit dims {}", tensor.shape());
  if (listed.empty()) return;
  std::memcpy(to.data(), listed.data(), listed.size());
  const std::span<std::byte> rest = to.subspan(listed.size() - width);
  for (size_t done = width; done < rest.size(); done *= 2) {
    std::memcpy(&rest[done], rest.data(), std::min(done, rest.size() - done));
  }
}

Tensor readTensor(std::string_view message) {
  int64_t dataType = 0;
  Port declared;
  std::string_view content;
  std::string listed;
  Ints integers;
  for (Message<TensorProto> field(message); field.next();) {
    switch (field.tag()) {
      case TensorProto::dtype: dataType = field.integer(); break;
      case TensorProto::tensor_shape: readShape(field.bytes(), declared); break;
      case TensorProto::tensor_content: content = field.bytes(); break;
      case TensorProto::float_val:
      case TensorProto::double_val:
      case TensorProto::scomplex_val: listed += field.fixed(field.tag() == TensorProto::double_val ? 8 : 4); break;
      case TensorProto::half_val:
      case TensorProto::int_val:
      case TensorProto::int64_val:
      case TensorProto::bool_val:
      case TensorProto::uint32_val:
      case TensorProto::uint64_val: field.appendIntegers(integers); break;
      default: break;
    }
  }
  Ints shape;
  for (const DeclaredDim& dim : declared.dims) shape.push_back(dim.size);
  if (isComplex(dataType)) shape.push_back(2);
  const Type type = isComplex(dataType) ? Type::Float32 : typeOf(dataType);
  const int64_t size = bytesOf(type, shape);
  check(content.empty() || std::ssize(content) == size, Code::InvalidModel, "it has {} bytes, but {} {} takes {}",
        content.size(), type, shape, size);

  const Tensor tensor(type, shape);
  if (content.empty()) {
    fillFromList(tensor, isComplex(dataType) ? 8 : bytesOf(type), std::move(listed), integers);
  } else if (type == Type::Bool) {
    for (int i = 0; i < tensor.size(); i++) tensor.setInteger(i, content[i] != 0);
  } else {
    std::memcpy(tensor.bytes().data(), content.data(), content.size());
  }
  return tensor;
}

}  // namespace

Type typeOf(int64_t dataType) {
  using enum DataType;
  // In the order of Type.
  constexpr DataType kTypes[] = {DT_FLOAT, DT_DOUBLE, DT_HALF,  DT_BOOL,   DT_INT8,   DT_INT16,
                                 DT_INT32, DT_INT64,  DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64};
  for (size_t i = 0; i < std::size(kTypes); i++) {
    if (static_cast<int64_t>(kTypes[i]) == dataType) return static_cast<Type>(i);
  }
  fail(Code::Unsupported,
       "its elements are not plain numbers, but of TensorFlow's type {}. Use the `inputs` option to start the graph "
       "at a later tensor",
       dataType);
}

void readShape(std::string_view message, Port& port) {
  for (Message<TensorShapeProto> field(message); field.next();) {
    if (field.tag() == TensorShapeProto::unknown_rank) port.ranked = field.integer() == 0;
    if (field.tag() != TensorShapeProto::dim) continue;
    check(sizeOf(port.dims) < limits::kRank, Code::Limit, "a tensor has more than {} axes", limits::kRank);
    DeclaredDim& dim = port.dims.emplace_back(0);
    for (Message<TensorShapeProto_Dim> part(field.bytes()); part.next();) {
      if (part.tag() == TensorShapeProto_Dim::size) dim.size = std::max<int64_t>(part.integer(), -1);
    }
  }
}

int FileNode::placeIn(std::string_view ops) const {
  int place = 0;
  for (size_t start = 0; start < ops.size(); place++) {
    const size_t end = std::min(ops.find(' ', start), ops.size());
    if (ops.substr(start, end - start) == op) return place;
    start = end + 1;
  }
  return -1;
}

Origin FileNode::origin() const { return {std::string(name), std::string(op)}; }

void FileNode::refuse(Code code, const std::string& reason) const {
  Error error(code, reason);
  error.attribute(origin());
  throw error;
}

const Attribute* FileNode::find(std::string_view attribute) const {
  // In a protobuf map the last entry with a key holds.
  for (auto entry = attributes.rbegin(); entry != attributes.rend(); ++entry) {
    if (entry->name == attribute) return &*entry;
  }
  return nullptr;
}

int64_t FileNode::integer(const char* attribute) const {
  const Attribute* found = find(attribute);
  if (!found || found->integers.size() != 1) refuse(Code::InvalidModel, text("'{}' must be an integer", attribute));
  return found->integers[0];
}

int64_t FileNode::integer(const char* attribute, int64_t fallback) const {
  return find(attribute) ? integer(attribute) : fallback;
}

double FileNode::real(const char* attribute, double fallback) const {
  const Attribute* found = find(attribute);
  return found ? found->real : fallback;
}

std::string_view FileNode::string(const char* attribute) const {
  const Attribute* found = find(attribute);
  return found ? found->bytes : std::string_view();
}

Ints FileNode::integers(const char* attribute) const {
  const Attribute* found = find(attribute);
  return found ? found->integers : Ints();
}

const Tensor& FileNode::value() const {
  try {
    if (!decoded) decoded = readTensor(string("value"));
  } catch (const Error& error) {
    refuse(error.code, error.message);
  }
  return *decoded;
}

int File::add(FileNode node) {
  check(sizeOf(nodes) < limits::kNodes, Code::Limit, "the graph has more than {} nodes", limits::kNodes);
  nodes.push_back(std::move(node));
  return sizeOf(nodes) - 1;
}

Edge File::source(Edge edge) const {
  // Writers put a few in a row. The bound keeps a cycle of them, or many readers of a long chain, from costing time.
  for (int step = 0; step < limits::kNesting; step++) {
    const FileNode& node = nodes[edge.node];
    if (!node.is("Identity") || node.inputs.empty()) break;
    edge = node.inputs[0];
  }
  return edge;
}

const Tensor* File::constant(Edge edge) const {
  const FileNode& node = nodes[source(edge).node];
  return node.is("Const") ? &node.value() : nullptr;
}

File parse(std::string_view bytes) {
  File file;
  for (Message<GraphDef> field(bytes); field.next();) {
    if (field.tag() == GraphDef::node) readNode(field.bytes(), file.nodes[file.add({})]);
    if (field.tag() != GraphDef::versions) continue;
    for (Message<VersionDef> version(field.bytes()); version.next();) {
      if (version.tag() == VersionDef::producer) file.producer = version.integer();
    }
  }
  return file;
}

}  // namespace pulsify::tensorflow
