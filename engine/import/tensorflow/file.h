// A GraphDef as plain structs. Names and weights are views of the file's bytes, which must outlive them.
//
// `parse` checks the encoding alone. `link` (link.h) then turns names into edges and puts the nodes in order.
#pragma once

#include "engine/import/frontend.h"
#include "engine/import/tensorflow/schema.h"

namespace pulsify::tensorflow {

struct Loop;
struct Operator;

struct Attribute {
  std::string_view name;
  Ints integers;  ///< A list, or one integer, flag or type.
  double real = 0;
  std::string_view bytes;  ///< A text, or the message of a shape or a tensor.
};

/// One output of a node.
struct Edge {
  int node = 0;
  int port = 0;
  bool operator==(const Edge&) const = default;
};

/// Accessors throw Code::InvalidModel where an attribute without a fallback is missing. Files may leave out any
/// attribute that has its default value, so each fallback is TensorFlow's default.
struct FileNode {
  std::string_view name, op;
  std::vector<std::string_view> inputNames;
  std::vector<Attribute> attributes;

  // Set by `link`.
  std::vector<Edge> inputs;
  Axes guards;                      ///< Nodes that must have run, if this one is to.
  const Operator* known = nullptr;  ///< What lowers the node,
  std::shared_ptr<Loop> loop;       ///< or else the loop that it stands for.
  bool given = false;   ///< Whether its value comes from the caller or from its loop, so that it is not lowered.
  bool varies = false;  ///< Whether it changes from one turn of its loop to the next.

  /// The place of the operator among `ops`, which spaces separate, or -1.
  int placeIn(std::string_view ops) const;
  bool is(std::string_view ops) const { return placeIn(ops) >= 0; }
  Origin origin() const;
  /// Throws, with the blame on this node.
  [[noreturn]] void refuse(Code code, const std::string& reason) const;

  const Attribute* find(std::string_view attribute) const;
  int64_t integer(const char* attribute) const;
  int64_t integer(const char* attribute, int64_t fallback) const;
  bool flag(const char* attribute, bool fallback = false) const { return integer(attribute, fallback) != 0; }
  double real(const char* attribute, double fallback) const;
  /// A text or a list that is left out is empty.
  std::string_view string(const char* attribute) const;
  Ints integers(const char* attribute) const;

  /// A Const's value, with a last axis of 2 if it is complex. It is decoded when first needed, and then kept.
  const Tensor& value() const;
  mutable std::optional<Tensor> decoded;
};

struct File {
  std::deque<FileNode> nodes;  ///< References to them stay valid as more are added.
  int64_t producer = 0;        ///< The version of the format.

  /// Appends a node, and gives its index.
  int add(FileNode node);
  /// The edge that `edge` stands for, seen through Identity nodes.
  Edge source(Edge edge) const;
  /// The value of an edge that comes from a Const, or null.
  const Tensor* constant(Edge edge) const;
};

File parse(std::string_view bytes);

constexpr bool isComplex(int64_t dataType) { return dataType == static_cast<int>(DataType::DT_COMPLEX64); }
/// Throws Code::Unsupported for strings, complex numbers and quantised types.
Type typeOf(int64_t dataType);
/// Sets the dims of `port` from a TensorShapeProto.
void readShape(std::string_view message, Port& port);

}  // namespace pulsify::tensorflow
