// A lane holds one column's weights for two taps, and a tile multiplies it by a pair of a row's elements.
#include "engine/kernels/whole.h"

#include <cmath>
#include <utility>

#include "engine/kernels/walk.h"

namespace pulsify::kernels {
namespace {

constexpr int kPanelVectors = kPanelColumns / kLanes;
constexpr int kPairBytes = 2 * sizeof(int16_t);
constexpr int kChunkRows = 32;

using RowList = std::span<const Offsets>;

/// The head of eight columns. Their weights follow it, as [pairs of taps][kPanelColumns][2].
struct Panel {
  float step[kPanelColumns], bias[kPanelColumns];
};

int32_t pairsOf(size_t taps) { return (taps + 1) / 2; }
int64_t panelBytesFor(int64_t pairs) { return sizeof(Panel) + pairs * kPanelColumns * kPairBytes; }

/// The largest step of which every element is a multiple, but for the rounding of a few products; or 0.
float stepOf(const float* column, int depth, int stride) {
  float most = 0;
  for (int k = 0; k < depth; k++) most = std::max(most, std::abs(column[k * stride]));
  if (most == 0) most = 1;
  for (int steps = 1; steps <= kMostWeightSteps; steps++) {
    const float step = most / steps;
    const auto fits = [&](float x) { return std::abs(x - std::rint(x / step) * step) <= 1e-6f * most; };
    int k = 0;
    while (k < depth && fits(column[k * stride])) k++;
    if (k == depth) return step;
  }
  return 0;
}

/// Lays the rows end to end, `rowBytes` apart. It may write three elements past the last.
[[gnu::noinline]] void convertRows(const WholeProduct& job, const std::byte* a, RowList rows, std::byte* into,
                                   int32_t rowBytes) {
  // Adding 1.5 * 2^23 leaves the nearest whole number in a float's low bits.
  const Floats perStep = splat(1 / job.step), shift = constant<0x1.8p23f>();
  const int32_t run = job.product.run, *first = job.product.taps.data(), *end = first + job.product.taps.size();
  for (const Offsets& row : rows) {
    std::byte* to = std::exchange(into, into + rowBytes);
    for (const int32_t* tap = first; tap != end; tap += run, to += run * sizeof(int16_t)) {
      const std::byte* from = a + offsetOf(row, 1) + *tap;
      for (int32_t i = 0; i < run; i += kLanes) {
        const auto halves = Vector<int16_t, 8>(madd(load(from + i * kFloatBytes), perStep, shift));
        store(to + i * sizeof(int16_t), __builtin_shufflevector(halves, halves, 0, 2, 4, 6));
      }
    }
  }
}

/// One panel of one matrix, and the converted rows that it multiplies.
struct Pass {
  const Panel* panel;
  const std::byte* rows;
  std::byte* result;
  int32_t rowBytes, columns;
  float step, low, high;
};

/// Covers as many of the rows as make whole tiles, and returns the others.
template <int Rows>
[[gnu::noinline]] RowList cover(Pass& shared, RowList places) {
  const Pass pass = shared;
  const std::byte* a = pass.rows;
  for (; places.size() >= Rows; places = places.subspan(Rows), a += (Rows - 1) * pass.rowBytes) {
    const auto* b = reinterpret_cast<const std::byte*>(pass.panel + 1);
    Words sums[Rows][kPanelVectors] = {};
    const std::byte* end = a + pass.rowBytes;
    do {
      unroll<Rows, kPanelVectors>([&](int r, int v) {
        sums[r][v] += dotPairs(splat(load<int32_t>(a + r * pass.rowBytes)), load<Words>(b + v * kVectorBytes));
      });
      b += kPanelVectors * kVectorBytes;
    } while ((a += kPairBytes) != end);
    unroll<kPanelVectors>([&](int v) {
      const int32_t lanes = pass.columns - v * kLanes;
      if (lanes <= 0) return;
      const Floats step = load(pass.panel->step + v * kLanes) * pass.step, bias = load(pass.panel->bias + v * kLanes);
      unroll<Rows>([&](int r) {
        const Floats sum = clamp(madd(toFloats(sums[r][v]), step, bias), splat(pass.low), splat(pass.high));
        storeFirst(pass.result + offsetOf(places[r], 0) + v * kVectorBytes, sum, lanes);
      });
    });
  }
  shared.rows = a;
  return places;
}

}  // namespace

std::optional<WholeWeights> packWhole(const DenseWeights& weights) {
  const int depth = weights.depth, columns = weights.columns;
  const int64_t panelBytes = panelBytesFor(pairsOf(depth));
  const int64_t matrixBytes = (columns + kPanelColumns - 1) / kPanelColumns * panelBytes;
  const WholeWeights packed{Bytes(weights.matrices * matrixBytes), static_cast<int32_t>(matrixBytes)};
  for (int i = 0; i < weights.matrices * columns; i++) {
    const int matrix = i / columns, column = i % columns, lane = column % kPanelColumns;
    auto* panel =
        reinterpret_cast<Panel*>(packed.bytes.data() + matrix * matrixBytes + column / kPanelColumns * panelBytes);
    const float* values = &weights.values[matrix * depth * columns + column];
    const float step = panel->step[lane] = stepOf(values, depth, columns);
    if (step == 0) return {};
    if (!weights.bias.empty()) panel->bias[lane] = weights.bias[i];
    auto* pairs = reinterpret_cast<int16_t*>(panel + 1);
    for (int k = 0; k < depth; k++)
      pairs[(k / 2 * kPanelColumns + lane) * 2 + k % 2] = std::rint(values[k * columns] / step);
  }
  return packed;
}

int32_t WholeProduct::scratchBytes() const {
  return kChunkRows * pairsOf(product.taps.size()) * kPairBytes + kVectorBytes;
}

void multiply(const WholeProduct& job, const Pointers& pointers, int32_t frames) {
  const int32_t pairs = pairsOf(job.product.taps.size()), columns = job.product.columns;
  forEachChunk<kChunkRows>(job.product.rows, frames, [&](RowList rows) {
    forEachTurn(job.product.batches, frames, [&](Offsets at) {
      convertRows(job, pointers[1] + at[1], rows, pointers[2], pairs * kPairBytes);
      const std::byte* panel = job.weights.bytes.data() + at[2] * job.weights.matrixBytes;
      for (int32_t column = 0; column < columns; column += kPanelColumns, panel += panelBytesFor(pairs)) {
        Pass pass{reinterpret_cast<const Panel*>(panel),
                  pointers[2],
                  pointers[0] + at[0] + column * kFloatBytes,
                  pairs * kPairBytes,
                  columns - column,
                  job.step,
                  job.product.low,
                  job.product.high};
        cover<1>(pass, cover<4>(pass, rows));
      }
    });
  });
}

}  // namespace pulsify::kernels
