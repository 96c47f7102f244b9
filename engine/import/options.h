// What a caller says about a model's inputs when it makes a stream of it. api.md has the meaning of each field.
#pragma once

#include <map>

#include "engine/import/frontend.h"

namespace pulsify {

struct StreamOptions {
  std::map<std::string, Ints> dims;
  /// A tensor of one element is converted to its input's type, and spread over its dims. So is a control's.
  std::map<std::string, Tensor> constants;
  std::map<std::string, Tensor> controls;
  std::optional<std::vector<std::string>> outputs;
  std::map<std::string, int> axis;
  std::optional<std::map<std::string, std::string>> state;
  int64_t pulse = 0;  ///< 0 if the caller does not say.
};

/// The index of the port with this name. Otherwise the error lists the names that there are for `what`, "input".
int indexOf(const std::vector<Port>& ports, const std::string& name, const char* what);

/// Throws unless a tensor of this type and dims may go into `port`. The length of `freeAxis` is not checked.
void checkFits(const Port& port, const Fact& fact, int freeAxis = -1);

/// The dims that `options` give the port, or else the declared ones. Open dims are 1, but on `timeAxis`, which is T.
Dims dimsFor(const Port& port, const StreamOptions& options, int timeAxis = -1);

/// The value of a constant or a control, fitted to its port.
Tensor fittedTo(const Port& port, const Tensor& value, const StreamOptions& options);

/// Throws if `options` name an input that the model lacks, or give one two roles.
void checkNames(const Frontend& model, const StreamOptions& options);

/// The indices of `options.outputs`, or of all.
Axes wantedOutputs(const Frontend& model, const StreamOptions& options);

}  // namespace pulsify
