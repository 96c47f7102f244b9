// A plan for a graph without time, from dense tensors to dense tensors: a whole run, or the folding of constants.
#pragma once

#include "engine/graph/graph.h"
#include "engine/plan/packings.h"
#include "engine/plan/plan.h"

namespace pulsify {

class DensePlan {
 public:
  explicit DensePlan(const Graph& graph, Packings* packings = nullptr);

  /// The results belong to the plan, which overwrites them in its next run. `arena` grows if it is too small.
  std::span<const Tensor> run(std::span<const Tensor> inputs, Bytes& arena);

 private:
  Plan plan_;
  std::vector<int> inputBuffers_;
  std::vector<Tensor> results_;
};

/// Runs a graph that has no inputs. Constants are folded by the same kernels that run the model.
std::vector<Tensor> evaluate(const Graph& graph, Packings* packings = nullptr);
std::vector<Tensor> evaluate(const Op& op, std::span<const Tensor> operands);

}  // namespace pulsify
