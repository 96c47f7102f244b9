// A step is a matrix product, and then two sweeps over its blocks of four hidden units. A cell is one long chain of
// dependent instructions. Cut in two, it is short enough for the processor to overlap those of several blocks.
#include "engine/kernels/recurrent.h"

#include "engine/kernels/maths.h"
#include "engine/kernels/tile.h"

namespace pulsify::kernels {
namespace {

using namespace tiles;

/// One row of no more units than this is multiplied in less time than tiles take to start.
constexpr int kFewUnits = 16;

/// State that decays in silence becomes zero while its square is still a normal float.
PULSIFY_INLINE Floats flushed(Floats x) { return zeroWhere(abs(x) < constant<0x1p-60f>(), x); }

/// Four hidden units of one row, at one step.
struct Block {
  Pointers at;
  Floats* sums;  ///< One for each gate. The first sweep leaves its results here.
  int32_t lanes, gateBytes;

  Floats input(int gate) const { return load(at[1] + gate * gateBytes); }
  Floats gate(int gate) const { return sums[gate] + input(gate); }
};

PULSIFY_INLINE void startGru(const Block& block) {
  const Floats reset = sigmoid(block.gate(1)), update = sigmoid(block.gate(0));
  block.sums[2] = madd(reset, block.sums[2], block.input(2));
  block.sums[0] = update;
}

PULSIFY_INLINE void finishGru(const Block& block) {
  const Floats update = block.sums[0], candidate = tanh(block.sums[2]);
  const Floats hidden = flushed(madd(constant<1.f>() - update, candidate, update * load(block.at[2])));
  withLanes(block.lanes, [&](auto put) { put(block.at[0], hidden), put(block.at[2], hidden); });
}

PULSIFY_INLINE void startLstm(const Block& block) {
  const Floats kept = sigmoid(block.gate(2)) * load(block.at[3]);
  block.sums[0] = flushed(madd(sigmoid(block.gate(0)), tanh(block.gate(3)), kept));
}

PULSIFY_INLINE void finishLstm(const Block& block) {
  const Floats cell = block.sums[0], hidden = flushed(sigmoid(block.gate(1)) * tanh(cell));
  withLanes(block.lanes, [&](auto put) { put(block.at[0], hidden), put(block.at[2], hidden), put(block.at[3], cell); });
}

/// The rows and directions that take their steps together.
struct Chunk {
  struct Direction {
    Offsets start, advance;  ///< Of the first row: at this step, and to the next.
    Pointers product;
  };

  std::array<Direction, 2> directions;
  int32_t rows;
};

/// The product for one row. It writes whole panels.
PULSIFY_INLINE void multiplyFew(const TiledProduct& job, const Pointers& pointers) {
  const int32_t taps = job.tileTaps;
  const std::byte *weights = pointers[2], *end = pointers[0] + job.columns * kFloatBytes;
  for (std::byte* to = pointers[0]; to < end; to += kTapBytes) {
    Floats sums[kPanelVectors];
    unroll<kPanelVectors>([&](int v) { sums[v] = load(reinterpret_cast<const Panel*>(weights)->bias + v * kLanes); });
    weights += sizeof(Panel);
    const std::byte* row = pointers[1];
    const auto addTap = [&](int k, int) {
      unroll<kPanelVectors>([&](int v) {
        sums[v] = madd(loadSplat(row + k * kFloatBytes), load(weights + k * kTapBytes + v * kVectorBytes), sums[v]);
      });
    };
    inRounds(taps, addTap, [&](int32_t done) { row += done * kFloatBytes, weights += done * kTapBytes; });
    unroll<kPanelVectors>([&](int v) { store(to + v * kVectorBytes, sums[v]); });
  }
}

template <Cell Kind, void (*Body)(const Block&)>
PULSIFY_INLINE void sweep(const PackedRecurrence& job, const Pointers& pointers, const Chunk& chunk) {
  const int32_t hidden = job.hidden;
  const Chunk::Direction *direction = chunk.directions.data(), *end = direction + job.together;
  auto* sums = reinterpret_cast<Floats*>(direction->product[0]);
  do {
    Offsets row = direction->start;
    int32_t rows = chunk.rows;
    do {
      Block block{moved(pointers, row), sums, hidden, hidden * kFloatBytes};
      do {
        Body(block);
        unroll<kOperands>([&](int i) { block.at[i] += kVectorBytes; });
        block.sums += gatesOf(Kind);
      } while ((block.lanes -= kLanes) > 0);
      sums = block.sums;
      row += stridesOf(job.batch);
    } while (--rows);
  } while (++direction != end);
}

template <Cell Kind, auto... Sweeps>
[[gnu::noinline]] void runSteps(const PackedRecurrence& job, const Pointers& pointers, Chunk& chunk, int32_t steps) {
  const bool few = chunk.rows == 1 && job.hidden <= kFewUnits;
  for (; steps > 0; steps--) {
    for (int32_t i = 0; i < job.together; i++) {
      if (few) multiplyFew(job.sums, chunk.directions[i].product);
      else multiply(job.sums, chunk.directions[i].product, chunk.rows);
    }
    (sweep<Kind, Sweeps>(job, pointers, chunk), ...);
    unroll<2>([&](int i) { chunk.directions[i].start += chunk.directions[i].advance; });
  }
}

/// The gates of a block are neighbouring columns.
constexpr int32_t columnsOf(Cell cell, int32_t hidden) { return vectorsOf(hidden) * gatesOf(cell) * kLanes; }

}  // namespace

[[clang::minsize]] PackedWeights packRecurrent(Cell cell, int directions, int hidden, std::span<const float> weights,
                                               std::span<const float> bias) {
  const int gates = gatesOf(cell), columns = columnsOf(cell, hidden);
  std::vector<float> values(directions * hidden * columns), biases(directions * columns);
  for (int d = 0; d < directions; d++) {
    for (int unit = 0; unit < hidden; unit++) {
      const auto columnOf = [&](int gate) { return (unit / kLanes * gates + gate) * kLanes + unit % kLanes; };
      if (cell == Cell::Gru && !bias.empty()) biases[d * columns + columnOf(2)] = bias[d * hidden + unit];
      for (int gate = 0; gate < gates; gate++) {
        const float* row = &weights[((d * gates + gate) * hidden + unit) * hidden];
        for (int k = 0; k < hidden; k++) values[(d * hidden + k) * columns + columnOf(gate)] = row[k];
      }
    }
  }
  return packWeights(ProductMode::Matrix, {directions, hidden, columns, values, biases});
}

[[clang::minsize]] PackedRecurrence::PackedRecurrence(const Recurrence& layer, PackedWeights weights)
    : Recurrence(layer),
      sums(productOfRows({}, {columnsOf(cell, hidden) * kFloatBytes, batch.strides[2]}, hidden, columnsOf(cell, hidden),
                         std::move(weights))) {
  constexpr int32_t kCachedBytes = 1 << 14;
  // Two directions that take turns must share the cache.
  together = sums.packed->matrixBytes > kCachedBytes ? 1 : directions.count;
  chunkRows = std::clamp(kCachedBytes / (together * sums.columns * kFloatBytes) / 4 * 4, 16, 48);
  if (!batch.perFrame) chunkRows = std::min(chunkRows, batch.count);
}

int64_t PackedRecurrence::scratchBytes() const {
  return int64_t{together} * chunkRows * sums.columns * kFloatBytes + kVectorBytes;
}

void recur(const PackedRecurrence& job, const Pointers& pointers, int32_t frames, std::byte* scratch) {
  const int32_t steps = job.steps.length(frames), batch = job.batch.length(frames);
  const PackedWeights& weights = *job.sums.packed;
  for (int32_t first = 0; first < job.directions.count; first += job.together) {
    for (int32_t row = 0; row < batch; row += job.chunkRows) {
      Chunk chunk{.rows = std::min(job.chunkRows, batch - row)};
      for (int32_t i = 0, d = first; i < job.together; i++, d++) {
        auto& [start, advance, product] = chunk.directions[i];
        start = stridesOf(job.directions) * d + stridesOf(job.batch) * row;
        advance = stridesOf(job.steps);
        if (job.backward[d]) start += advance * (steps - 1), advance = -advance;
        product = {scratch + i * chunk.rows * job.sums.columns * kFloatBytes, pointers[2] + start[2],
                   weights.bytes.data() + d * weights.matrixBytes};
      }
      if (job.cell == Cell::Gru) runSteps<Cell::Gru, startGru, finishGru>(job, pointers, chunk, steps);
      else runSteps<Cell::Lstm, startLstm, finishLstm>(job, pointers, chunk, steps);
    }
  }
}

}  // namespace pulsify::kernels
