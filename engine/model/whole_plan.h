// A whole run at one set of shapes.
#pragma once

#include "engine/model/streamed_run.h"
#include "engine/ops/dense_plan.h"

namespace pulsify {

struct WholePlan {
  DensePlan dense;
  /// If there is one, it runs first, and its results are further inputs of `dense`. Plans for other lengths share it.
  std::shared_ptr<StreamedRun> head;
  int64_t length = 0;

  std::span<const Tensor> run(std::span<const Tensor> inputs, Bytes& arena) {
    if (!head) return dense.run(inputs, arena);
    std::vector<Tensor> all(inputs.begin(), inputs.end());
    all.append_range(head->run(inputs, length));
    return dense.run(all, arena);
  }
};

}  // namespace pulsify
