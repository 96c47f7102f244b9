// An ONNX file as plain structs. Names and weights are views of the file's bytes, which must outlive them.
//
// `parse` checks the encoding alone. `link` (link.h) then turns names into slots and puts the nodes in order.
#pragma once

#include "engine/import/frontend.h"
#include "engine/import/onnx/stored.h"

namespace pulsify::onnx {

struct FileGraph;
struct Operator;

using AttributeType = AttributeProto_AttributeType;
using Names = std::vector<std::string_view>;

/// A single number or text is a list of one.
struct Attribute {
  std::string_view name;
  std::string_view reference;  ///< In a function: the caller's attribute that this one stands for.
  AttributeType type = AttributeType::UNDEFINED;
  Ints integers;
  std::vector<double> reals;
  Names texts;
  const StoredTensor* tensor = nullptr;
  FileGraph* graph = nullptr;
};

/// Where a named value is kept while a model or a function is lowered. Subgraphs share their parent's slots.
using Slots = std::vector<int>;
inline constexpr int kNoSlot = -1;

struct FileNode {
  std::string_view name, type, domain, overload;
  Names inputNames, outputNames;
  std::vector<Attribute> attributes;

  // Set by `link`.
  std::shared_ptr<const Origin> origin;
  int opset = 0;
  const Operator* known = nullptr;  ///< What lowers the node,
  FileGraph* function = nullptr;    ///< or else the model's own function.
  Slots inputs, outputs;            ///< kNoSlot for one that is left out, and for an output that nothing reads.
  Slots captures;                   ///< The outer values that its subgraphs read.
};

struct FilePort {
  Port port;
  DataType stored = DataType::UNDEFINED;
  bool isTensor = true;
};

struct Opset {
  std::string_view domain;
  int version = 0;
};

/// The main graph, a subgraph or a function.
struct FileGraph {
  std::vector<FileNode> nodes;
  std::vector<const StoredTensor*> initializers;
  std::vector<FilePort> inputPorts, outputPorts;
  std::vector<FilePort> innerPorts;

  // A subgraph has none of these, and the main graph only the first.
  std::vector<Opset> opsets;
  std::string_view name, domain, overload;
  std::vector<Attribute> defaults;

  // Set by `link`.
  std::vector<FileNode*> order;  ///< The nodes that the outputs need, each after those that it reads.
  Slots inputs, outputs;
  std::vector<const StoredTensor*> slots;  ///< Each slot's initializer, or null. Empty in a subgraph.
  int64_t work = 0;                        ///< Its nodes, with every call of a function written out. 0 until linked.
};

struct File {
  FileGraph* main = nullptr;
  std::vector<FileGraph*> functions;
  std::map<std::string, std::string> metadata;

  /// The owners of what the pointers above point to.
  std::vector<std::unique_ptr<FileGraph>> graphs;
  std::vector<std::unique_ptr<StoredTensor>> tensors;
};

File parse(std::string_view bytes);

}  // namespace pulsify::onnx
