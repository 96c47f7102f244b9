#include "engine/passes/passes.h"

#include "engine/passes/absorb.h"
#include "engine/passes/attention.h"
#include "engine/passes/fourier.h"
#include "engine/passes/fuse.h"
#include "engine/passes/narrow.h"

namespace pulsify {

Graph simplify(Graph graph) {
  graph = rewrite(graph, windowAttention);
  graph = rewrite(graph, recogniseFourier);
  graph = rewrite(graph, narrowToSlice);
  graph = rewrite(graph, recogniseActivation);
  graph = rewrite(graph, absorbConstant);
  return graph;
}

Graph optimise(Graph graph) {
  graph = rewrite(graph, absorbResidual);
  graph = rewrite(graph, fuseMultiplyAdd);
  return graph;
}

}  // namespace pulsify
