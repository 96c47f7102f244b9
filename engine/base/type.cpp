#include "engine/base/type.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace pulsify {
namespace {

struct Traits {
  std::string_view name;
  int bytes;
};

constexpr auto kTraits = std::to_array<Traits>({{"float32", 4},
                                                {"float64", 8},
                                                {"float16", 2},
                                                {"bool", 1},
                                                {"int8", 1},
                                                {"int16", 2},
                                                {"int32", 4},
                                                {"int64", 8},
                                                {"uint8", 1},
                                                {"uint16", 2},
                                                {"uint32", 4},
                                                {"uint64", 8}});

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

int64_t truncate(double value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63) return std::numeric_limits<int64_t>::max();
  return static_cast<int64_t>(std::max(value, -0x1p63));
}

}  // namespace

int bytesOf(Type type) { return kTraits[static_cast<int>(type)].bytes; }
std::string_view nameOf(Type type) { return kTraits[static_cast<int>(type)].name; }
void describe(std::string& out, Type type) { out += nameOf(type); }

float halfToFloat(uint16_t half) {
  const int exponent = (half >> 10) & 31, fraction = half & 1023;
  float size = std::ldexp(static_cast<float>(exponent ? fraction + 1024 : fraction), std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction ? NAN : INFINITY;
  return half & 0x8000 ? -size : size;
}

uint16_t floatToHalf(double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double size = std::abs(value);
  if (std::isnan(value)) return sign | 0x7e00;
  if (size >= 65520) return sign | 0x7c00;
  const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
  // A fraction that rounds up to 2048 carries into the exponent, as it should.
  return sign | (((exponent + 14) << 10) + static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent))));
}

double loadReal(Type type, const void* from) {
  switch (type) {
    case Type::Float32: return load<float>(from);
    case Type::Float64: return load<double>(from);
    case Type::Float16: return halfToFloat(load<uint16_t>(from));
    case Type::Uint64: return static_cast<double>(load<uint64_t>(from));
    default: return static_cast<double>(loadInteger(type, from));
  }
}

int64_t loadInteger(Type type, const void* from) {
  switch (type) {
    case Type::Bool: return load<uint8_t>(from) != 0;
    case Type::Int8: return load<int8_t>(from);
    case Type::Int16: return load<int16_t>(from);
    case Type::Int32: return load<int32_t>(from);
    case Type::Uint8: return load<uint8_t>(from);
    case Type::Uint16: return load<uint16_t>(from);
    case Type::Uint32: return load<uint32_t>(from);
    case Type::Int64:
    case Type::Uint64: return load<int64_t>(from);
    default: return truncate(loadReal(type, from));
  }
}

void storeReal(Type type, void* to, double value) {
  switch (type) {
    case Type::Float32: return store(to, static_cast<float>(value));
    case Type::Float64: return store(to, value);
    case Type::Float16: return store(to, floatToHalf(value));
    case Type::Bool: return store<uint8_t>(to, value != 0);
    default: break;
  }
  if (type == Type::Uint64 && value >= 0x1p63 && value < 0x1p64) return store(to, static_cast<uint64_t>(value));
  storeInteger(type, to, truncate(value));
}

void storeInteger(Type type, void* to, int64_t value) {
  if (isFloat(type) || type == Type::Bool) return storeReal(type, to, static_cast<double>(value));
  switch (bytesOf(type)) {
    case 1: return store(to, static_cast<uint8_t>(value));
    case 2: return store(to, static_cast<uint16_t>(value));
    case 4: return store(to, static_cast<uint32_t>(value));
    default: return store(to, value);
  }
}

}  // namespace pulsify
