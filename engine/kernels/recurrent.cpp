// One tile sums every gate of a few blocks of four hidden units, and applies the cell while they are in registers.
//
// A step reads the hidden state from the result of the step before it, so the state is copied only at the end.
#include "engine/kernels/recurrent.h"

#include "engine/kernels/maths.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels {
namespace {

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

  std::byte* at(int operand, int32_t row, int32_t block) const {
    return pointers[operand] + row * batchStrides[operand] + block * kVectorBytes;
  }
  Floats input(int gate, int32_t row, int32_t block) const {
    return load(at(1, row, block) + gate * hidden * kFloatBytes);
  }
};

/// The sums start from the gates' inputs, except that a GRU's third starts from its bias.
PULSIFY_INLINE Floats applyCell(const Floats (&sums)[3], const Step& step, int32_t row, int32_t block) {
  const Floats update = sigmoid(sums[0]), reset = sigmoid(sums[1]);
  const Floats candidate = tanh(madd(reset, sums[2], step.input(2, row, block)));
  return flushed(madd(constant<1.f>() - update, candidate, update * load(step.at(2, row, block))));
}

PULSIFY_INLINE Floats applyCell(const Floats (&sums)[4], const Step& step, int32_t row, int32_t block) {
  std::byte* state = step.at(3, row, block);
  const Floats cell = flushed(madd(sigmoid(sums[0]), tanh(sums[3]), sigmoid(sums[2]) * load(state)));
  storeFirst(state, cell, step.hidden - block * kLanes);
  return flushed(sigmoid(sums[1]) * tanh(cell));
}

template <Cell Kind, int Rows, int Blocks>
PULSIFY_INLINE void tile(const Step& step, int32_t row, int32_t block) {
  constexpr int kGates = gatesOf(Kind);
  const int32_t blockBytes = blockBytesOf(Kind, step.hidden);
  const std::byte* weights = step.weights + block * blockBytes;
  Floats sums[Rows][Blocks][kGates];
  const std::byte* before[Rows];
  unroll<Rows>([&](int r) {
    before[r] = step.at(2, row + r, 0);
    unroll<Blocks, kGates>([&](int b, int g) {
      sums[r][b][g] = Kind == Cell::Gru && g == 2 ? load(weights + b * blockBytes) : step.input(g, row + r, block + b);
    });
  });
  weights += kVectorBytes;
  for (int32_t k = 0, end = step.hidden * kFloatBytes; k != end; k += kFloatBytes, weights += kGates * kVectorBytes) {
    unroll<Rows, Blocks>([&](int r, int b) {
      unroll<kGates>([&](int g) {
        sums[r][b][g] =
            madd(loadSplat(before[r] + k), load(weights + b * blockBytes + g * kVectorBytes), sums[r][b][g]);
      });
    });
  }
  unroll<Rows, Blocks>([&](int r, int b) {
    const Floats hidden = applyCell(sums[r][b], step, row + r, block + b);
    storeFirst(step.at(0, row + r, block + b), hidden, step.hidden - (block + b) * kLanes);
  });
}

template <Cell Kind>
PULSIFY_INLINE void runStep(const Step& step, int32_t batch) {
  const int32_t blocks = blocksOf(step.hidden), paired = batch & ~1;
  for (int32_t block = 0; paired && block < blocks; block++) {
    for (int32_t row = 0; row < paired; row += 2) tile<Kind, 2, 1>(step, row, block);
  }
  if (paired == batch) return;
  // Two blocks of an LSTM, with their weights, would not fit in the registers that V8 has on x86.
  int32_t block = 0;
  if constexpr (Kind == Cell::Gru) {
    for (; block + 2 <= blocks; block += 2) tile<Kind, 1, 2>(step, paired, block);
  }
  for (; block < blocks; block++) tile<Kind, 1, 1>(step, paired, block);
}

/// The last step's result becomes the state.
void keepState(const Step& last, std::byte* state, int32_t stateStride, int32_t batch) {
  for (int32_t row = 0; row < batch; row++, state += stateStride) {
    for (int32_t block = 0; block * kLanes < last.hidden; block++) {
      storeFirst(state + block * kVectorBytes, load(last.at(0, row, block)), last.hidden - block * kLanes);
    }
  }
}

template <Cell Kind>
[[gnu::noinline]] void runLayer(const Recurrence& job, const Pointers& pointers, int32_t frames) {
  const int32_t steps = job.steps.length(frames), directions = job.directions.length(frames);
  const int32_t batch = job.batch.length(frames);
  const int32_t directionBytes = blocksOf(job.hidden) * blockBytesOf(Kind, job.hidden);
  std::array<Step, 2> cursors;
  for (int d = 0; d < directions; d++) {
    Step& step = cursors[d] = {pointers, job.batch.strides, job.packed.data() + d * directionBytes, job.hidden};
    unroll<gatesOf(Kind)>([&](int i) { step.pointers[i] += d * job.directions.strides[i]; });
    if (job.backward[d]) unroll<2>([&](int i) { step.pointers[i] += (steps - 1) * job.steps.strides[i]; });
  }
  // A step is one long chain of dependent instructions. The directions take turns so that the processor overlaps them.
  for (int32_t left = steps; left > 0; left--) {
    for (int d = 0; d < directions; d++) {
      Step& step = cursors[d];
      runStep<Kind>(step, batch);
      if (left == 1) keepState(step, pointers[2] + d * job.directions.strides[2], job.batch.strides[2], batch);
      step.pointers[2] = step.pointers[0];
      step.batchStrides[2] = step.batchStrides[0];
      unroll<2>([&](int i) { step.pointers[i] += job.backward[d] ? -job.steps.strides[i] : job.steps.strides[i]; });
    }
  }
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
