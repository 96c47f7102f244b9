// Frozen TensorFlow graphs: parse (file.h), link (link.h), then lower node by node.
#pragma once

#include "engine/import/frontend.h"
#include "engine/import/tensorflow/formats.h"

namespace pulsify::tensorflow {

std::unique_ptr<Frontend> open(const Bytes& bytes, const std::vector<std::string>& cut);

}  // namespace pulsify::tensorflow
