#include "wasm/guard.h"

#include <emscripten/bind.h>

#include <new>
#include <optional>
#include <stdexcept>

#include "engine/base/error.h"
#include "wasm/values.h"

namespace pulsify::wasm {
namespace {

/// Empty when memory ran out, since even a message may be too much then.
std::optional<Error> kept;

const char* codeName(Code code) {
  switch (code) {
    case Code::InvalidModel: return "INVALID_MODEL";
    case Code::Unsupported: return "UNSUPPORTED";
    case Code::NotStreamable: return "NOT_STREAMABLE";
    case Code::InvalidInput: return "INVALID_INPUT";
    case Code::Limit: return "LIMIT";
    case Code::Io: return "IO";
    case Code::Internal: break;
  }
  return "INTERNAL";
}

val takeError() {
  if (!kept) return val::undefined();
  const auto blame = [](const Blame& one) {
    return objectOf({{"node", val(one.origin.node)}, {"op", val(one.origin.op)}, {"reason", val(one.reason)}});
  };
  return objectOf(
      {{"code", val(codeName(kept->code))}, {"message", val(kept->message)}, {"blame", arrayOf(kept->blame, blame)}});
}

}  // namespace

void keepError() noexcept {
  kept.reset();
  try {
    throw;
  } catch (Error& error) {
    kept = std::move(error);
  } catch (const std::bad_alloc&) {
    return;
  } catch (const std::length_error&) {
    return;
  } catch (const std::exception& error) {
    kept.emplace(Code::Internal, error.what());
  }
}

EMSCRIPTEN_BINDINGS(guard) { emscripten::function("takeError", &takeError); }

}  // namespace pulsify::wasm
