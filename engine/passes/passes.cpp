#include "engine/passes/passes.h"

#include "engine/passes/absorb.h"
#include "engine/passes/attention.h"
#include "engine/passes/fourier.h"
#include "engine/passes/fuse.h"
#include "engine/passes/hoist.h"
#include "engine/passes/merge.h"
#include "engine/passes/narrow.h"
#include "engine/passes/normalization.h"
#include "engine/passes/sparsity.h"

namespace pulsify {
namespace {

/// Rules that need nothing of each other's results share one walk over the graph. The first that applies to a node
/// wins.
void apply(Graph& graph, std::initializer_list<std::optional<Value> (*)(const Rewriter&, const Node&)> rules) {
  graph = rewrite(graph, [&](const Rewriter& rewriter, const Node& node) -> std::optional<Value> {
    for (const auto rule : rules)
      if (const std::optional<Value> value = rule(rewriter, node)) return value;
    return {};
  });
}

}  // namespace

Graph simplify(Graph graph) {
  graph = hoistProducts(graph);
  apply(graph, {windowAttention, recogniseFourier});
  apply(graph, {narrowToSlice, recogniseActivation});
  apply(graph, {absorbConstant, mergeLayers, noteSparsity});
  return graph;
}

Graph optimise(Graph graph) {
  apply(graph, {recogniseNormalization, absorbResidual, fuseSum});
  return graph;
}

}  // namespace pulsify
