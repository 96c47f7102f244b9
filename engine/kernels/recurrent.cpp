// A tile sums every gate of a block of four hidden units, and applies the cell while they are in registers. That is one
// long chain of dependent instructions, so a tile takes two blocks where it can: of two rows, of two directions, or
// of one row.
//
// A step reads the hidden state from the result of the step before it, so the state is copied only at the end.
#include "engine/kernels/recurrent.h"

#include "engine/kernels/maths.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels {
namespace {

/// The most weights of one direction that run step by step with the other's.
constexpr int32_t kSharedBytes = 1 << 14;

/// A block is one vector of bias, and then the weights as [hidden][gates] vectors.
constexpr int64_t blockBytesOf(Cell cell, int64_t hidden) { return (1 + hidden * gatesOf(cell)) * kVectorBytes; }
constexpr int32_t blocksOf(int32_t hidden) { return static_cast<uint32_t>(hidden + kLanes - 1) / kLanes; }

/// State that decays in silence becomes zero while its square is still a normal float.
PULSIFY_INLINE Floats flushed(Floats x) { return zeroWhere(abs(x) < constant<0x1p-60f>(), x); }

/// One step in one direction. Operand 2 is the hidden state before it.
struct Step {
  Pointers pointers;
  std::array<int32_t, kOperands> batchStrides;
  const std::byte* weights;
  int32_t hidden;
};

/// One block of one row at one step.
struct Site {
  const Step& step;
  int32_t row, block;

  std::byte* rowOf(int operand) const { return step.pointers[operand] + row * step.batchStrides[operand]; }
  std::byte* at(int operand) const { return rowOf(operand) + block * kVectorBytes; }
  int32_t lanes() const { return step.hidden - block * kLanes; }
  Floats input(int gate) const { return load(at(1) + gate * step.hidden * kFloatBytes); }
};

template <Cell Kind>
using Sums = std::array<Floats, gatesOf(Kind)>;

struct State {
  Floats hidden, cell;
};

/// For sites that have `Rows` different rows and `Blocks` different blocks of weights. The sums start from the gates'
/// inputs, except that a GRU's third starts from its bias.
template <Cell Kind, int Rows, int Blocks>
PULSIFY_INLINE void sumGates(const Site* sites, Sums<Kind>* sums, int32_t hidden) {
  constexpr int kGates = gatesOf(Kind), kSites = std::max(Rows, Blocks);
  const int32_t blockBytes = blockBytesOf(Kind, hidden);
  const std::byte *before[Rows], *weights[Blocks];
  unroll<Rows>([&](int i) { before[i] = sites[i].rowOf(2); });
  unroll<Blocks>([&](int i) { weights[i] = sites[i].step.weights + sites[i].block * blockBytes + kVectorBytes; });
  unroll<kSites, kGates>([&](int i, int g) {
    sums[i][g] = Kind == Cell::Gru && g == 2 ? load(weights[i % Blocks] - kVectorBytes) : sites[i].input(g);
  });
  const std::byte* end = before[0] + hidden * kFloatBytes;
  do {
    unroll<kSites, kGates>([&](int i, int g) {
      sums[i][g] = madd(loadSplat(before[i % Rows]), load(weights[i % Blocks] + g * kVectorBytes), sums[i][g]);
    });
    unroll<Rows>([&](int i) { before[i] += kFloatBytes; });
    unroll<Blocks>([&](int i) { weights[i] += kGates * kVectorBytes; });
  } while (before[0] != end);
}

PULSIFY_INLINE State applyCell(const Sums<Cell::Gru>& sums, const Site& site) {
  const Floats update = sigmoid(sums[0]), candidate = tanh(madd(sigmoid(sums[1]), sums[2], site.input(2)));
  return {flushed(madd(constant<1.f>() - update, candidate, update * load(site.at(2))))};
}

PULSIFY_INLINE State applyCell(const Sums<Cell::Lstm>& sums, const Site& site) {
  const Floats cell = flushed(madd(sigmoid(sums[0]), tanh(sums[3]), sigmoid(sums[2]) * load(site.at(3))));
  return {flushed(sigmoid(sums[1]) * tanh(cell)), cell};
}

template <Cell Kind>
PULSIFY_INLINE void write(const Site& site, State state, int32_t lanes) {
  storeFirst(site.at(0), state.hidden, lanes);
  if (Kind == Cell::Lstm) storeFirst(site.at(3), state.cell, lanes);
}

/// Two blocks, of which the first is no shorter. No branch comes between their cells, or V8 would emit one after the
/// other.
template <Cell Kind, int Rows, int Blocks>
PULSIFY_INLINE void runPair(Site first, Site second, int32_t hidden) {
  const Site sites[] = {first, second};
  Sums<Kind> sums[2];
  // An LSTM's eight sums and eight weights would not fit in the registers that V8 has on x86.
  if (Blocks == 1 || Kind == Cell::Gru) sumGates<Kind, Rows, Blocks>(sites, sums, hidden);
  else unroll<2>([&](int i) { sumGates<Kind, 1, 1>(sites + i, sums + i, hidden); });
  const State states[] = {applyCell(sums[0], first), applyCell(sums[1], second)};
  if (second.lanes() >= kLanes) unroll<2>([&](int i) { write<Kind>(sites[i], states[i], kLanes); });
  else unroll<2>([&](int i) { write<Kind>(sites[i], states[i], sites[i].lanes()); });
}

template <Cell Kind>
[[gnu::noinline]] void runSingle(const Step& step, int32_t row, int32_t block) {
  const Site site{step, row, block};
  Sums<Kind> sums;
  sumGates<Kind, 1, 1>(&site, &sums, step.hidden);
  write<Kind>(site, applyCell(sums, site), site.lanes());
}

template <Cell Kind>
PULSIFY_INLINE void runStep(std::span<const Step> directions, int32_t batch, int32_t hidden) {
  const int32_t blocks = blocksOf(hidden), paired = batch & ~1;
  if (paired) {
    for (const Step& step : directions) {
      for (int32_t block = 0; block < blocks; block++) {
        for (int32_t row = 0; row < paired; row += 2)
          runPair<Kind, 2, 1>({step, row, block}, {step, row + 1, block}, hidden);
      }
    }
  }
  if (paired < batch && directions.size() == 2) {
    for (int32_t block = 0; block < blocks; block++) {
      runPair<Kind, 2, 2>({directions[0], paired, block}, {directions[1], paired, block}, hidden);
    }
  } else if (paired < batch) {
    const Step& step = directions[0];
    // Each half of the weights is then read from end to end, which the processor fetches ahead best.
    for (int32_t block = 0, half = blocks / 2; block < half; block++)
      runPair<Kind, 1, 2>({step, paired, block}, {step, paired, half + block}, hidden);
    if (blocks % 2) runSingle<Kind>(step, paired, blocks - 1);
  }
}

/// The last step's result, which is operand 2 of the step after it, becomes the state.
void keepState(const Step& next, std::byte* state, int32_t stateStride, int32_t batch) {
  for (int32_t row = 0; row < batch; row++, state += stateStride) {
    for (int32_t block = 0; block * kLanes < next.hidden; block++) {
      const Site site{next, row, block};
      storeFirst(state + block * kVectorBytes, load(site.at(2)), site.lanes());
    }
  }
}

template <Cell Kind>
[[gnu::noinline]] void runLayer(const Recurrence& job, const Pointers& pointers, int32_t frames) {
  const int32_t steps = job.steps.length(frames), directions = job.directions.length(frames);
  const int32_t batch = job.batch.length(frames), hidden = job.hidden;
  const int32_t directionBytes = blocksOf(hidden) * blockBytesOf(Kind, hidden);
  std::array<Step, 2> cursors;
  for (int d = 0; d < directions; d++) {
    Step& step = cursors[d] = {pointers, job.batch.strides, job.packed.data() + d * directionBytes, hidden};
    unroll<gatesOf(Kind)>([&](int i) { step.pointers[i] += d * job.directions.strides[i]; });
    if (job.backward[d]) unroll<2>([&](int i) { step.pointers[i] += (steps - 1) * job.steps.strides[i]; });
  }
  // Two directions that take turns must share the cache.
  const int together = directionBytes > kSharedBytes ? 1 : directions;
  for (int first = 0; first < directions; first += together) {
    for (int32_t left = steps; left > 0; left--) {
      runStep<Kind>(std::span(&cursors[first], together), batch, hidden);
      for (int d = first; d < first + together; d++) {
        Step& step = cursors[d];
        step.pointers[2] = step.pointers[0];
        step.batchStrides[2] = step.batchStrides[0];
        unroll<2>([&](int i) { step.pointers[i] += job.backward[d] ? -job.steps.strides[i] : job.steps.strides[i]; });
      }
    }
  }
  for (int d = 0; d < directions; d++)
    keepState(cursors[d], pointers[2] + d * job.directions.strides[2], job.batch.strides[2], batch);
}

}  // namespace

Bytes packRecurrent(Cell cell, int directions, int hidden, std::span<const float> weights,
                    std::span<const float> bias) {
  const int gates = gatesOf(cell), blocks = blocksOf(hidden);
  const int64_t blockBytes = blockBytesOf(cell, hidden);
  const Bytes packed(directions * blocks * blockBytes);
  for (int d = 0; d < directions; d++) {
    for (int unit = 0; unit < hidden; unit++) {
      auto* lane = reinterpret_cast<float*>(packed.data() + (d * blocks + unit / kLanes) * blockBytes) + unit % kLanes;
      if (!bias.empty()) lane[0] = bias[d * hidden + unit];
      for (int gate = 0; gate < gates; gate++) {
        const float* row = &weights[((d * gates + gate) * hidden + unit) * hidden];
        for (int k = 0; k < hidden; k++)
          lane[(1 + k * gates + gate) * kLanes] = std::abs(row[k]) < kLeastNormal ? 0 : row[k];
      }
    }
  }
  return packed;
}

void recur(const Recurrence& job, const Pointers& pointers, int32_t frames) {
  if (job.cell == Cell::Gru) runLayer<Cell::Gru>(job, pointers, frames);
  else runLayer<Cell::Lstm>(job, pointers, frames);
}

}  // namespace pulsify::kernels
