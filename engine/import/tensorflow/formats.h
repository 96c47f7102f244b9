// Tells a GraphDef from the other files that TensorFlow saves, all of which must be frozen into one first.
#pragma once

#include <string>
#include <string_view>

namespace pulsify::tensorflow {

/// Whether the bytes are TensorFlow's, in any of its formats.
bool recognises(std::string_view bytes);

/// Throws, with advice, unless they are a GraphDef.
void checkFrozen(std::string_view bytes);

/// A message that gives `reason`, and then says how to freeze a model.
std::string notFrozen(std::string_view reason);

}  // namespace pulsify::tensorflow
