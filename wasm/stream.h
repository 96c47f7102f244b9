#pragma once

#include "engine/runtime/stream.h"

namespace pulsify::wasm {

/// JavaScript's share in a stream. Sessions hold theirs.
struct StreamHandle {
  std::shared_ptr<Stream> stream;
};

}  // namespace pulsify::wasm
