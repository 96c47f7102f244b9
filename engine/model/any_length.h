// Whole runs of clips that differ only in length. The model is lowered once, for a length T, and as much of it as
// streams serves every length. Only the rest is planned for each.
#pragma once

#include "engine/import/frontend.h"
#include "engine/model/whole_plan.h"

namespace pulsify {

class AnyLength {
 public:
  /// For the inputs that differ as `now` does from `before`: on axes that all have one length.
  static std::optional<AnyLength> between(const Frontend& file, const Axes& wanted, const std::vector<Fact>& before,
                                          const std::vector<Fact>& now);

  /// The length at which the inputs are these, if there is one.
  std::optional<int64_t> lengthOf(const std::vector<Fact>& inputs, const Axes& wanted) const;
  /// Null unless the model streams and has a result at this length.
  StreamedRun* streamFor(int64_t length) {
    return !rest_ && stream_ && stream_->accepts(length) ? stream_.get() : nullptr;
  }
  /// Nothing if the model, or this length, needs a lowering of its own.
  std::optional<WholePlan> planFor(int64_t length, Packings* packings) const;

 private:
  void divide(Graph graph);

  std::vector<Fact> inputs_;
  Axes wanted_;
  std::shared_ptr<StreamedRun> stream_;
  std::optional<Graph> rest_;
};

}  // namespace pulsify
