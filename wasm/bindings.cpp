#include <emscripten/bind.h>

#include <string>

EMSCRIPTEN_BINDINGS(pulsify) {
  emscripten::function("name", +[] { return std::string("pulsify"); });
}
