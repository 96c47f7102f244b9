// TensorFlow writes a dilated convolution or pool as three nodes, with the phases of each axis laid out as a batch:
//
//   BatchToSpaceND(Conv2D(SpaceToBatchND(x, blocks, paddings), w), blocks, crops)
//
// That hides time inside the batch, and pads by an amount that depends on the length. It is the same as
//
//   Conv2D(Pad(x, paddings - crops), w, dilations = blocks)
//
// in which the two amounts cancel. A convolution over one axis has an ExpandDims before it and a Squeeze after.
#pragma once

#include "engine/import/tensorflow/file.h"

namespace pulsify::tensorflow {

/// Rewrites every such chain. It does so on copies of the nodes, so that any other reader of them sees no change.
void restoreDilations(File& file);

}  // namespace pulsify::tensorflow
