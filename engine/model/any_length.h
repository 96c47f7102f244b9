// Whole runs of clips that differ only in length. Lowering and optimising are done once, for a length T, and the
// weights are packed once; a new length then costs only its plan.
#pragma once

#include "engine/import/frontend.h"
#include "engine/ops/dense_plan.h"

namespace pulsify {

class AnyLength {
 public:
  /// For the inputs that differ as `now` does from `before`: on axes that all have one length.
  static std::optional<AnyLength> between(const Frontend& file, const Axes& wanted, const std::vector<Fact>& before,
                                          const std::vector<Fact>& now);

  /// The length at which the inputs are these, if there is one.
  std::optional<int64_t> lengthOf(const std::vector<Fact>& inputs, const Axes& wanted) const;
  /// Nothing if the model, or this length, needs a lowering of its own.
  std::optional<DensePlan> planFor(int64_t length);

 private:
  std::vector<Fact> inputs_;
  Axes wanted_;
  std::optional<Graph> graph_;
  Packings packings_;
};

}  // namespace pulsify
