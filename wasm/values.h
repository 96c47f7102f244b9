// JavaScript values to the engine's, and back, for the calls that are not on a hot path. js/core has checked their
// form.
#pragma once

#include <emscripten/val.h>

#include <initializer_list>
#include <utility>

#include "engine/import/options.h"

namespace pulsify::wasm {

using emscripten::val;

/// Memory is at most 2 GB, so an address fits an int and leaves -1 for a failure.
inline int addressOf(const void* pointer) { return static_cast<int>(reinterpret_cast<intptr_t>(pointer)); }

val objectOf(std::initializer_list<std::pair<const char*, val>> fields);

val arrayOf(const auto& range, auto convert) {
  val array = val::array();
  int index = 0;
  for (const auto& element : range) array.set(index++, convert(element));
  return array;
}

val numbersOf(const Ints& values);
/// A Uint8Array of its own.
val copyOf(const Bytes& bytes);

Bytes bytesFrom(const val& uint8Array);
std::vector<std::string> stringsFrom(const val& array);
Ints integersFrom(const val& array);
StreamOptions optionsFrom(const val& options);

}  // namespace pulsify::wasm
