// What js/core/image.ts needs to move sessions between two instances of the engine, by copying the memory.
#include <emscripten/bind.h>
#include <emscripten/heap.h>

#include <memory>

#include "engine/runtime/session.h"
#include "wasm/values.h"

namespace pulsify::wasm {
namespace {

/// Everything that the engine holds lies below this address.
int heapEnd() { return static_cast<int>(*emscripten_get_sbrk_ptr()); }

bool growMemoryTo(int size) {
  const auto wanted = static_cast<size_t>(size);
  return wanted <= emscripten_get_heap_size() || emscripten_resize_heap(wanted) != 0;
}

int addressOfSession(const Session& session) { return addressOf(&session); }

/// Takes over the session that another instance had at this address, once its memory is here.
std::unique_ptr<Session> adoptSession(int address) {
  return std::unique_ptr<Session>(reinterpret_cast<Session*>(address));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

EMSCRIPTEN_BINDINGS(image) {
  emscripten::function("heapEnd", &heapEnd);
  emscripten::function("growMemoryTo", &growMemoryTo);
  emscripten::function("addressOfSession", &addressOfSession);
  emscripten::function("adoptSession", &adoptSession);
}

}  // namespace pulsify::wasm
