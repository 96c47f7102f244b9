// Bounds on what a model may ask for. Each is checked before the memory or the time is spent.
#pragma once

#include <cstdint>

namespace pulsify::limits {

/// Bytes in one tensor, in one plan's scratch memory, and in one session. Byte offsets then fit 32 bits.
inline constexpr int64_t kBytes = int64_t{1} << 30;
/// Axes of a tensor in a model file.
inline constexpr int kRank = 12;
/// Axes inside the engine, where a convolution has two for each of its own.
inline constexpr int kInnerRank = 32;
/// Primitives in one graph, with loops unrolled.
inline constexpr int kNodes = 2'000'000;
/// Outputs of one TensorFlow node, and bands of its filter bank.
inline constexpr int kParts = 4096;
/// Depth of subgraphs, functions and embedded models.
inline constexpr int kNesting = 32;
/// Turns of the loops that are unrolled in one lowering.
inline constexpr int kUnrolledTurns = 10'000;
/// The nodes of those turns, or of a split into a sequence, and the bytes of the turns' states.
inline constexpr int kUnrolledNodes = 100'000;
inline constexpr int64_t kUnrolledBytes = int64_t{1} << 28;
/// Turns of a loop that is not unrolled, and whose body decides when it ends.
inline constexpr int64_t kOpenTurns = 100'000;
/// Turns of any other loop.
inline constexpr int64_t kTurns = 10'000'000;
/// Multiplications in one run, or for one block of a stream.
inline constexpr double kMultiplies = 1e13;
/// Input frames after which a stream's pattern of outputs must have begun, and must repeat.
inline constexpr int64_t kPeriod = int64_t{1} << 23;
/// Nested clamps and divisions in one symbolic length.
inline constexpr int kDimDepth = 1000;
/// Plans that one model keeps for the shapes that it has seen.
inline constexpr int kCachedPlans = 8;

}  // namespace pulsify::limits
