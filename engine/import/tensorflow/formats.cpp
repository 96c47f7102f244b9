#include "engine/import/tensorflow/formats.h"

#include <algorithm>

#include "engine/base/error.h"

namespace pulsify::tensorflow {
namespace {

// The first byte of a protobuf field with the number 1 or 2, that holds a string or a message.
constexpr char kFirstField = '\x0a', kSecondField = '\x12';

/// What is inside the field that `bytes` start with, if that is `field`, and all that follows it.
std::string_view inside(char field, std::string_view bytes) {
  if (!bytes.starts_with(field)) return {};
  size_t length = 1;
  while (length < bytes.size() && (bytes[length] & 0x80)) length++;
  return bytes.substr(std::min(length + 1, bytes.size()));
}

/// A MetaGraphDef starts with a MetaInfoDef, which starts with the list of operators.
bool isMetaGraph(std::string_view bytes) { return inside(kFirstField, bytes).starts_with(kSecondField); }

const char* otherFormat(std::string_view bytes) {
  if (bytes.starts_with("\x08\x01")) {
    const std::string_view graph = inside(kSecondField, bytes.substr(2));
    if (graph.starts_with(kFirstField) || graph.starts_with(kSecondField)) return "a TensorFlow SavedModel";
  }
  if (isMetaGraph(bytes) || bytes.ends_with("\x57\xfb\x80\x8b\x24\x75\x47\xdb") ||
      bytes.starts_with("model_checkpoint_path")) {
    return "part of a TensorFlow checkpoint";
  }
  if (bytes.starts_with("\x89HDF") || (bytes.starts_with("PK") && bytes.contains("model.weights.h5"))) {
    return "a Keras model";
  }
  return bytes.starts_with("node {") ? "a TensorFlow graph as text" : nullptr;
}

}  // namespace

bool recognises(std::string_view bytes) {
  // A GraphDef starts with a node, and a node with its name.
  return inside(kFirstField, bytes).starts_with(kFirstField) || otherFormat(bytes);
}

void checkFrozen(std::string_view bytes) {
  if (const char* format = otherFormat(bytes)) fail(Code::Unsupported, "the file is {}", notFrozen(format));
}

std::string notFrozen(std::string_view reason) {
  return text(
      "{}, and pulsify needs a frozen graph. Freeze the model with convert_variables_to_constants_v2(function), from "
      "tensorflow.python.framework.convert_to_constants, or with tf.compat.v1.graph_util.convert_variables_to_constants"
      ", and save the GraphDef with tf.io.write_graph(..., as_text=False)",
      reason);
}

}  // namespace pulsify::tensorflow
