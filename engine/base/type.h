// Element types.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pulsify {

/// Bool takes one byte, 0 or 1. Float16 is for storage: importers cast it to Float32 to compute.
enum class Type : uint8_t { Float32, Float64, Float16, Bool, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64 };

constexpr bool isFloat(Type type) { return type <= Type::Float16; }
constexpr bool isUnsigned(Type type) { return type >= Type::Uint8 || type == Type::Bool; }
int bytesOf(Type type);
/// As onnxruntime spells it: "float32".
std::string_view nameOf(Type type);
void describe(std::string& out, Type type);

float halfToFloat(uint16_t half);
/// Rounds to nearest, ties to even.
uint16_t floatToHalf(double value);

/// One element of any type, at any alignment, through the widest type of its kind.
/// A real that goes into an integer is truncated and saturated to 64 bits, NaN as 0; integers wrap.
double loadReal(Type type, const void* from);
int64_t loadInteger(Type type, const void* from);
void storeReal(Type type, void* to, double value);
void storeInteger(Type type, void* to, int64_t value);

}  // namespace pulsify
