// Whole runs: one plan for each set of input shapes, and of the values that decide shapes, within a bound.
#pragma once

#include <list>

#include "engine/model/any_length.h"

namespace pulsify {

class PlanCache {
 public:
  explicit PlanCache(const Frontend& file) : file_(file) {}

  std::span<const Tensor> run(std::span<const Tensor> inputs, const Axes& wanted);
  int size() const { return sizeOf(entries_); }

 private:
  struct Entry {
    std::vector<Fact> inputs;
    Axes wanted;
    std::vector<Tensor> guards;  ///< What the plan's further outputs must be; see Tracer.
    WholePlan plan;

    bool isFor(std::span<const Tensor> tensors, const Axes& outputs) const;
  };

  std::span<const Tensor> runAnew(std::span<const Tensor> inputs, const Axes& wanted);
  /// The length for `anyLength_`, which it makes if these inputs differ from the last only in one.
  std::optional<int64_t> lengthOf(const std::vector<Fact>& inputs, const Axes& wanted);
  Graph lower(std::span<const Tensor> inputs, const Axes& wanted, Tracer& tracer) const;

  const Frontend& file_;
  std::list<Entry> entries_;  ///< The last used first.
  std::optional<AnyLength> anyLength_;
  Packings packings_;
  Bytes arena_;
};

}  // namespace pulsify
