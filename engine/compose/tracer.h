// Shapes that depend on data. A whole run knows its inputs, so a value that decides the shape of the graph is computed
// while the graph is built. It then becomes a guard: the plan computes it again, and holds only if it is the same.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

class Tracer {
 public:
  /// `inputs` are the values of the builder's inputs, in their order.
  explicit Tracer(std::span<const Tensor> inputs) : inputs_(inputs) {}

  Tensor valueOf(Value value);

  Values guarded;
  std::vector<Tensor> expected;

 private:
  std::span<const Tensor> inputs_;
  std::unordered_map<uint64_t, Tensor> known_;
};

}  // namespace pulsify
