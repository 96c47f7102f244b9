#include "engine/kernels/map.h"
#include "tests/engine/kernels/support.h"

namespace pulsify::kernels::testing {
namespace {

using enum Function;
using enum Type;

/// Bit i of `broadcast` makes operand i + 1 constant along a row.
void checkPaths(const Mapping& mapping, int columns, int broadcast) {
  const std::array types = {mapping.result, mapping.function == Where ? Bool : mapping.operands, mapping.operands,
                            mapping.operands};
  Nest nest{{0, 1}, {2}, {3}, {columns}};
  std::vector<Buffer> operands;
  for (int i = 0; i < kOperands; i++) {
    const int bytes = bytesOf(types[i]), row = (columns + 1) * bytes;
    nest[0].strides[i] = 8 * row, nest[1].strides[i] = 4 * row, nest[2].strides[i] = row;
    nest[3].strides[i] = (broadcast << 1) & (1 << i) ? 0 : bytes;
    operands.push_back(i ? filledFor(nest, 2, i, types[i], mapping.function == Cast ? 300 : 3)
                         : bufferFor(nest, 2, i, types[i]));
    if (i) operands[i].set(0, 0);
    if (i && types[i] == Float32) operands[i].set(i * row, NAN);
  }
  Buffer expected = operands[0];
  scalarMap(mapping, nest, {expected.data(), operands[1].data(), operands[2].data(), operands[3].data()}, 2);
  vectorMap(mapping)(nest, {operands[0].data(), operands[1].data(), operands[2].data(), operands[3].data()}, 2);
  CHECK(operands[0].errorFrom(expected) < 6e-7);
}

TEST_CASE("each vector map agrees with the scalar one, at every tail and broadcast") {
  std::vector<Mapping> mappings;
  for (int i = 1; i <= static_cast<int>(Where); i++) {
    const auto function = static_cast<Function>(i);
    for (const Type type : {Float32, Float64, Bool, Int64})
      mappings.push_back({function, type, isComparison(function) ? Bool : type});
  }
  for (const Type type : {Bool, Int8, Uint8, Int32, Int64, Float16, Float64})
    mappings.insert(mappings.end(), {{Cast, type, Float32}, {Cast, Float32, type}});
  std::erase_if(mappings, [](const Mapping& mapping) { return !vectorMap(mapping); });
  CHECK(mappings.size() >= 57);
  for (const Mapping& mapping : mappings) {
    for (const int columns : {1, 2, 3, 4, 5, 8, 12, 15, 16, 20, 33}) {
      for (int broadcast = 0; broadcast < 1 << arityOf(mapping.function); broadcast++) {
        INFO("function ", static_cast<int>(mapping.function), ", ", nameOf(mapping.operands), " to ",
             nameOf(mapping.result), ", columns ", columns, ", broadcast ", broadcast);
        checkPaths(mapping, columns, broadcast);
      }
    }
  }
}

TEST_CASE("every Float16 widens exactly, and each tie between two narrows as the scalar path has it") {
  const auto cast = [](Type from, Type to, void* in, void* out) {
    const Nest nest{{4, 0, {bytesOf(to), bytesOf(from)}}};
    vectorMap({Cast, from, to})(nest, {static_cast<std::byte*>(out), static_cast<std::byte*>(in)}, 0);
  };
  int wrong = 0;
  for (int bits = 0; bits < 1 << 16; bits++) {
    std::array<uint16_t, 4 + kReadSlack / 2> halves{static_cast<uint16_t>(bits)};
    std::array<float, 4 + kReadSlack / 4> floats{};
    cast(Float16, Float32, halves.data(), floats.data());
    const float value = halfToFloat(bits), tie = std::bit_cast<float>(std::bit_cast<uint32_t>(value) | 0x1000);
    wrong += std::isnan(value) ? !std::isnan(floats[0]) : floats[0] != value;
    floats = {value, tie, value + 0x1p-25f, value * 1.0003f};
    cast(Float32, Float16, floats.data(), halves.data());
    for (int i = 0; i < 4; i++)
      wrong += std::isnan(floats[i]) ? !std::isnan(halfToFloat(halves[i])) : halves[i] != floatToHalf(floats[i]);
  }
  CHECK(wrong == 0);
}

TEST_CASE("a vector map may overwrite its operand") {
  for (int count = 1; count < 40; count++) {
    const Nest nest{{count, 0, {4, 4, 4}}};
    Buffer x = filledFor(nest, 0, 1), expected = x;
    visit(nest, 0, [&](Place at) { expected.set(at[0], 2 * x.get(at[0])); });
    vectorMap({Add, Float32, Float32})(nest, {x.data(), x.data(), x.data()}, 0);
    CHECK(x == expected);
  }
}

template <class T>
T apply(Function function, Type type, T a, T b = {}, T c = {}) {
  T result{};
  const auto at = [](T& x) { return reinterpret_cast<std::byte*>(&x); };
  scalarMap({function, type, isComparison(function) ? Bool : type}, {{}}, {at(result), at(a), at(b), at(c)}, 0);
  return result;
}

TEST_CASE("integer maps keep all 64 bits, wrap, and never trap") {
  struct Row {
    Function function;
    int64_t a, b, expected;
  };
  constexpr int64_t kBig = (int64_t{1} << 60) + 1;
  const auto rows = std::to_array<Row>({{Add, kBig, 2, kBig + 2},
                                        {Add, INT64_MAX, 1, INT64_MIN},
                                        {Sub, 3, 5, -2},
                                        {Mul, kBig, 16, 16},
                                        {Abs, INT64_MIN, 0, INT64_MIN},
                                        {Div, -7, 2, -3},
                                        {Div, 7, 0, 0},
                                        {Div, INT64_MIN, -1, INT64_MIN},
                                        {Mod, -7, 3, 2},
                                        {Mod, 7, -3, -2},
                                        {Mod, 7, 0, 0},
                                        {Rem, -7, 3, -1},
                                        {Rem, INT64_MIN, -1, 0},
                                        {Pow, 3, 39, 4052555153018976267},
                                        {Pow, 2, -1, 0},
                                        {Pow, -1, -3, -1},
                                        {Min, -1, 1, -1},
                                        {Max, kBig, kBig - 1, kBig},
                                        {ShiftLeft, 1, 64, 0},
                                        {ShiftLeft, 1, 62, int64_t{1} << 62},
                                        {ShiftRight, -8, 1, -4},
                                        {ShiftRight, -8, 99, -1},
                                        {Equal, kBig, kBig - 1, 0},
                                        {Less, -1, 0, 1},
                                        {LessEqual, 2, 2, 1},
                                        {Xor, 6, 3, 5},
                                        {Sqrt, 17, 0, 4},
                                        {Floor, kBig, 0, kBig}});
  for (const auto& [function, a, b, expected] : rows) CHECK(apply(function, Int64, a, b) == expected);
  CHECK(apply<uint64_t>(Div, Uint64, UINT64_MAX, 2) == INT64_MAX);
  CHECK(apply<uint64_t>(Less, Uint64, 1, UINT64_MAX) == 1);
  CHECK(apply<int8_t>(Div, Int8, -128, -1) == -128);
  CHECK(apply<uint8_t>(Sub, Uint8, 1, 2) == 255);
  CHECK(apply<int32_t>(Clamp, Int32, 9, -2, 5) == 5);
}

TEST_CASE("the real functions that have no vector form are right") {
  CHECK(apply(Mod, Float64, -7.5, 2.) == .5);
  CHECK(apply(Rem, Float64, -7.5, 2.) == -1.5);
  CHECK(apply(Round, Float64, 2.5) == 2);
  for (const auto [function, inverse] :
       {std::pair{Tan, Atan}, {Sin, Asin}, {Cos, Acos}, {Sinh, Asinh}, {Cosh, Acosh}, {Tanh, Atanh}}) {
    CHECK(std::abs(apply(function, Float64, .7) - .7) > .05);
    CHECK(std::abs(apply(inverse, Float64, apply(function, Float64, .7)) - .7) < 1e-14);
  }
}

}  // namespace
}  // namespace pulsify::kernels::testing
