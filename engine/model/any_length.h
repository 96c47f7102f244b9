// Whole runs of clips that differ only in length. The model is lowered once, for a length T. If it streams, that serves
// every length. If not, a new length costs only its plan, which shares the optimised graph.
#pragma once

#include "engine/import/frontend.h"
#include "engine/model/streamed_run.h"
#include "engine/ops/dense_plan.h"

namespace pulsify {

class AnyLength {
 public:
  /// For the inputs that differ as `now` does from `before`: on axes that all have one length.
  static std::optional<AnyLength> between(const Frontend& file, const Axes& wanted, const std::vector<Fact>& before,
                                          const std::vector<Fact>& now);

  /// The length at which the inputs are these, if there is one.
  std::optional<int64_t> lengthOf(const std::vector<Fact>& inputs, const Axes& wanted) const;
  /// Null unless the model streams and has a result at this length.
  StreamedRun* streamFor(int64_t length) { return stream_ && stream_->accepts(length) ? &*stream_ : nullptr; }
  /// Nothing if the model, or this length, needs a lowering of its own.
  std::optional<DensePlan> planFor(int64_t length, Packings* packings) const;

 private:
  std::vector<Fact> inputs_;
  Axes wanted_;
  std::optional<StreamedRun> stream_;
  std::optional<Graph> graph_;  ///< Where there is no stream.
};

}  // namespace pulsify
