// Whole runs of clips that differ only in length. The model is lowered once, for a length T. If it streams, that serves
// every length. If not, a new length costs only its plan; for a short clip, only that of what follows a streaming head.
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
  StreamedRun* streamFor(int64_t length) { return stream_ && stream_->accepts(length) ? stream_.get() : nullptr; }
  /// Nothing if the model, or this length, needs a lowering of its own.
  std::optional<WholePlan> planFor(int64_t length, Packings* packings) const;

 private:
  struct Head {
    std::shared_ptr<StreamedRun> stream;
    Graph rest;
    int64_t longest;
  };

  void prepare(const Graph& graph, int64_t length);

  std::vector<Fact> inputs_;
  Axes wanted_;
  std::shared_ptr<StreamedRun> stream_;
  // Where there is no stream.
  std::optional<Graph> graph_;
  std::optional<Head> head_;
};

}  // namespace pulsify
