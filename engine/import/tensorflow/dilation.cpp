#include "engine/import/tensorflow/dilation.h"

#include <algorithm>

namespace pulsify::tensorflow {
namespace {

constexpr int kRank = 4;

bool allOnes(const Ints& list) { return std::ranges::count(list, 1) == std::ssize(list); }

/// Many chains may share a node, and each copies it. No sound one is too large for that.
bool isSmall(const FileNode& node) {
  constexpr size_t kMostEntries = 128;
  size_t entries = node.inputNames.size() + node.attributes.size();
  for (size_t i = 0; i < node.attributes.size() && entries <= kMostEntries; i++)
    entries += node.attributes[i].integers.size();
  return entries <= kMostEntries;
}

void restoreDilation(File& file, FileNode& end) {
  // The nodes from the end's operand back to the start, each of which is the first operand of the one before.
  std::vector<const FileNode*> chain;
  const auto take = [&](std::string_view ops) -> const FileNode* {
    const FileNode& node = file.nodes[(chain.empty() ? end : *chain.back()).inputs[0].node];
    return node.is(ops) && !node.inputs.empty() && isSmall(node) ? chain.emplace_back(&node) : nullptr;
  };
  take("BiasAdd");
  const FileNode* squeeze = take("Squeeze");
  const FileNode* sweep = take("Conv2D DepthwiseConv2dNative MaxPool AvgPool");
  const FileNode* expand = take("ExpandDims");
  const FileNode* start = take("SpaceToBatchND");
  if (!sweep || !start || start->inputs.size() != 3 || !squeeze != !expand) return;
  if (sweep->string("padding") != "VALID") return;
  if (!allOnes(sweep->integers("strides")) || !allOnes(sweep->integers("dilations"))) return;
  const Tensor *blocks = file.constant(start->inputs[1]), *endBlocks = file.constant(end.inputs[1]);
  if (!blocks || !endBlocks || blocks->size() >= kRank - !!expand || blocks->integers() != endBlocks->integers())
    return;

  Ints dilations = blocks->integers();
  dilations.insert(dilations.begin(), 1);
  if (expand) {
    const Tensor* added = file.constant(expand->inputs.back());
    const Ints removed = squeeze->integers("squeeze_dims");
    if (!added || added->size() != 1 || removed.size() != 1) return;
    const int axis = added->integer(0) & (kRank - 1);  // A negative one counts from the end.
    if (axis == 0 || axis != (removed[0] & (kRank - 1))) return;
    dilations.resize(kRank - 1, 1);
    dilations.insert(dilations.begin() + axis, 1);
  }
  dilations.resize(kRank, 1);

  Edge result = start->inputs[0];
  for (auto node = chain.rbegin(); node != chain.rend(); ++node) {
    FileNode copy = **node;
    copy.inputs[0] = result;
    if (*node == start) copy.inputs.push_back(end.inputs[2]);
    if (*node == sweep) copy.attributes.push_back({"dilations", dilations});
    result = {file.add(std::move(copy))};
  }
  end.op = "Identity";
  end.inputs = {result};
}

}  // namespace

void restoreDilations(File& file) {
  for (int index = sizeOf(file.nodes) - 1; index >= 0; index--) {
    FileNode& node = file.nodes[index];
    if (node.is("BatchToSpaceND") && node.inputs.size() == 3) restoreDilation(file, node);
  }
}

}  // namespace pulsify::tensorflow
