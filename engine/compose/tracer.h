// Shapes that depend on data. A whole run knows its inputs, so a value that decides the shape of the graph is computed
// while the graph is built. It then becomes a guard: the plan computes it again, and holds only if it is the same.
#pragma once

#include "engine/compose/builder.h"
#include "engine/plan/packings.h"

namespace pulsify {

class Tracer {
 public:
  /// `inputs` are the values of the builder's inputs, in their order.
  Tracer(std::span<const Tensor> inputs, Packings* packings) : inputs_(inputs), packings_(packings) {}

  Tensor valueOf(Value value);

  Values guarded;
  std::vector<Tensor> expected;

 private:
  std::span<const Tensor> inputs_;
  Packings* packings_;
  std::unordered_map<uint64_t, Tensor> known_;
};

}  // namespace pulsify
