// The driver: takes a model file through import, passes and pulsifier to plans, and keeps the plans that it may reuse.
#pragma once

#include "engine/import/options.h"
#include "engine/runtime/stream.h"

namespace pulsify {

class PlanCache;

class Model {
 public:
  /// Parses `bytes`, and keeps them. `cut` names inner tensors that become the inputs.
  explicit Model(const Bytes& bytes, const std::vector<std::string>& cut = {});
  Model(Model&&) = delete;
  ~Model();

  /// Inputs, outputs, operators, metadata and external files.
  const Frontend& file() const { return *file_; }
  /// Gives the content of one of `file().externalFiles`.
  void attach(const std::string& location, Bytes content);

  /// `inputs` are in the order of `file().inputs`, and `wanted` indexes `file().outputs`. The inputs are only read, so
  /// a caller may keep and refill them. The results belong to the model, and are valid until its next run.
  std::span<const Tensor> run(std::span<const Tensor> inputs, const Axes& wanted);

  /// A stream needs nothing of the model, and may outlive it.
  std::shared_ptr<Stream> pulsify(const StreamOptions& options) const;
  std::shared_ptr<Stream> stepwise(const StreamOptions& options) const;

  /// How many plans `run` keeps now.
  int cachedPlans() const;

 private:
  std::unique_ptr<Frontend> file_;
  std::unique_ptr<PlanCache> plans_;
};

}  // namespace pulsify
