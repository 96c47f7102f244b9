// No exception may leave the engine: the stack pointer would stay where it was thrown. A call that fails keeps its
// error for `takeError`, and returns -1, null or undefined.
#pragma once

#include <type_traits>

namespace pulsify::wasm {

/// Keeps the exception that is being handled.
void keepError() noexcept;

template <class Body>
auto guarded(Body body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    keepError();
    if constexpr (std::is_same_v<decltype(body()), int>) return -1;
    else return {};
  }
}

}  // namespace pulsify::wasm
