// A parsed model file. It is lowered to primitives only once its inputs' dims and constants are known, and again for
// each new set of them.
#pragma once

#include <map>

#include "engine/compose/builder.h"

namespace pulsify {

/// A dim as a file declares it.
struct DeclaredDim {
  int64_t size = -1;  ///< -1 if it is open.
  std::string name;   ///< An open dim's name, if it has one.
};

/// An input or an output as a file declares it. An output's dims may be wrong, and nothing relies on them.
struct Port {
  std::string name;
  Type type = Type::Float32;
  std::vector<DeclaredDim> dims;
  bool ranked = true;  ///< If not, any dims will do.
};

class Frontend {
 public:
  virtual ~Frontend() = default;

  /// Adds the nodes that the `wanted` outputs need, given a value of the declared type for each input.
  /// Errors name the node to blame; see `buildAs`.
  virtual Values lower(Builder& builder, const Values& inputs, const Axes& wanted) const = 0;

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::map<std::string, int> operators;         ///< How often the file uses each.
  std::map<std::string, std::string> metadata;  ///< The file's own notes, such as "sample_rate".
  /// The files that hold weights, by location as the model names it. The caller fills them in before lowering.
  std::map<std::string, std::optional<Bytes>> externalFiles;
};

/// Tells the format by the bytes, parses them, and checks that every operator is known.
/// `cut` names inner tensors that become the inputs.
std::unique_ptr<Frontend> openModel(const Bytes& bytes, const std::vector<std::string>& cut = {});

}  // namespace pulsify
