#include "wasm/values.h"

namespace pulsify::wasm {
namespace {

val viewOf(const Bytes& bytes) {
  return val(emscripten::typed_memory_view(bytes.size(), reinterpret_cast<uint8_t*>(bytes.data())));
}

int lengthOf(const val& array) { return array["length"].as<int>(); }
int64_t integerFrom(const val& number) { return static_cast<int64_t>(number.as<double>()); }
std::string stringFrom(const val& string) { return string.as<std::string>(); }

Tensor tensorFrom(const val& tensor) {
  return {static_cast<Type>(tensor["type"].as<int>()), integersFrom(tensor["dims"]), bytesFrom(tensor["bytes"])};
}

template <class T>
std::vector<T> vectorFrom(const val& array, T (*convert)(const val&)) {
  std::vector<T> result;
  for (int i = 0, length = lengthOf(array); i < length; i++) result.push_back(convert(array[i]));
  return result;
}

/// From what `Object.entries` gives.
template <class T>
std::map<std::string, T> mapFrom(const val& entries, T (*convert)(const val&)) {
  std::map<std::string, T> result;
  for (int i = 0, length = lengthOf(entries); i < length; i++)
    result[stringFrom(entries[i][0])] = convert(entries[i][1]);
  return result;
}

}  // namespace

val objectOf(std::initializer_list<std::pair<const char*, val>> fields) {
  val object = val::object();
  for (const auto& [name, value] : fields) object.set(name, value);
  return object;
}

val numbersOf(const Ints& values) {
  return arrayOf(values, [](int64_t value) { return static_cast<double>(value); });
}

val copyOf(const Bytes& bytes) { return viewOf(bytes).call<val>("slice"); }

Bytes bytesFrom(const val& uint8Array) {
  Bytes bytes(integerFrom(uint8Array["length"]));
  viewOf(bytes).call<void>("set", uint8Array);
  return bytes;
}

std::vector<std::string> stringsFrom(const val& array) { return vectorFrom(array, stringFrom); }

Ints integersFrom(const val& array) { return vectorFrom(array, integerFrom); }

StreamOptions optionsFrom(const val& options) {
  StreamOptions result;
  result.dims = mapFrom(options["dims"], integersFrom);
  result.constants = mapFrom(options["constants"], tensorFrom);
  result.controls = mapFrom(options["controls"], tensorFrom);
  result.axis = mapFrom(options["axis"], +[](const val& axis) { return axis.as<int>(); });
  result.pulse = integerFrom(options["pulse"]);
  if (!options["outputs"].isUndefined()) result.outputs = stringsFrom(options["outputs"]);
  if (!options["state"].isUndefined()) result.state = mapFrom(options["state"], stringFrom);
  return result;
}

}  // namespace pulsify::wasm
