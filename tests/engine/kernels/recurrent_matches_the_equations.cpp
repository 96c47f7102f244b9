#include "engine/kernels/recurrent.h"
#include "tests/engine/kernels/support.h"

namespace pulsify::kernels::testing {
namespace {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// A layer with its operands, which have a gap after each row.
struct Layer {
  Layer(Cell cell, int hidden, int batch, int directions, int steps, std::array<bool, 2> backward)
      : job{.cell = cell, .hidden = hidden, .backward = backward},
        steps(steps),
        weights(randomValues(directions * gatesOf(cell) * hidden * hidden, 1 / std::sqrt(static_cast<float>(hidden)))),
        bias(randomValues(directions * hidden)) {
    const int row = 4 * (hidden + 1), gateRow = 4 * (gatesOf(cell) * hidden + 1), stateRow = row + 8;
    job.batch = {batch, 0, {row, gateRow, stateRow, row}};
    job.directions = {directions, 0, {batch * row, batch * gateRow, batch * stateRow, batch * row}};
    job.steps = {0, 1, {directions * batch * row, directions * batch * gateRow}};
    for (int i = 0; i < kOperands; i++) {
      const Nest nest{
          job.steps, job.directions, job.batch, {i == 1 ? gatesOf(cell) * hidden : hidden, 0, {4, 4, 4, 4}}};
      operands.push_back(i ? filledFor(nest, steps, i, Type::Float32, i == 1 ? 3 : 1) : bufferFor(nest, steps, i));
    }
  }

  void run() {
    const PackedRecurrence packed(job, packRecurrent(job.cell, job.directions.count, job.hidden, weights, bias));
    const Bytes scratch(packed.scratchBytes());
    recur(packed, {operands[0].data(), operands[1].data(), operands[2].data(), operands[3].data()}, steps,
          scratch.data());
  }

  void stepSlowly(int direction, Place at) {
    const int hidden = job.hidden;
    for (int unit = 0; unit < hidden; unit++) {
      const auto x = [&](int gate) { return operands[1].get(at[1] + 4 * (gate * hidden + unit)); };
      const auto r = [&](int gate) {
        const float* row = &weights[((direction * gatesOf(job.cell) + gate) * hidden + unit) * hidden];
        double sum = 0;
        for (int k = 0; k < hidden; k++) sum += row[k] * operands[2].get(at[2] + 4 * k);
        return sum;
      };
      const double first = sigmoid(x(0) + r(0)), second = sigmoid(x(1) + r(1));
      if (job.cell == Cell::Gru) {
        const double candidate = std::tanh(x(2) + second * (r(2) + bias[direction * hidden + unit]));
        operands[0].set(at[0] + 4 * unit, (1 - first) * candidate + first * operands[2].get(at[2] + 4 * unit));
      } else {
        const double cell = sigmoid(x(2) + r(2)) * operands[3].get(at[3] + 4 * unit) + first * std::tanh(x(3) + r(3));
        operands[3].set(at[3] + 4 * unit, cell);
        operands[0].set(at[0] + 4 * unit, second * std::tanh(cell));
      }
    }
    for (int unit = 0; unit < hidden; unit++) operands[2].set(at[2] + 4 * unit, operands[0].get(at[0] + 4 * unit));
  }

  void runSlowly() {
    for (int direction = 0; direction < job.directions.count; direction++) {
      for (int turn = 0; turn < steps; turn++) {
        const int step = job.backward[direction] ? steps - 1 - turn : turn;
        Place start;
        for (int i = 0; i < kOperands; i++)
          start[i] = direction * job.directions.strides[i] + step * job.steps.strides[i];
        visit({&job.batch, 1}, steps, [&](Place at) { stepSlowly(direction, at); }, start);
      }
    }
  }

  Recurrence job;
  int steps;
  std::vector<float> weights, bias;
  std::vector<Buffer> operands;
};

void check(Layer layer) {
  INFO("gates ", gatesOf(layer.job.cell), ", hidden ", layer.job.hidden, ", batch ", layer.job.batch.count);
  Layer expected = layer;
  expected.runSlowly();
  layer.run();
  for (int i = 0; i < kOperands; i++) CHECK(layer.operands[i].errorFrom(expected.operands[i]) < 3e-6);
}

TEST_CASE("GRU and LSTM follow their equations at every remainder, batch and direction") {
  for (const Cell cell : {Cell::Gru, Cell::Lstm}) {
    for (const int hidden : {1, 2, 3, 4, 5, 8, 11, 12, 16, 21, 33}) {
      for (const int batch : {1, 2, 3, 4, 7}) {
        check({cell, hidden, batch, 1, 1, {false, false}});
        check({cell, hidden, batch, 1, 4, {true, false}});
        check({cell, hidden, batch, 2, 5, {false, true}});
      }
    }
    check({cell, 257, 3, 1, 2, {false, false}});
    check({cell, 4, 129, 2, 33, {false, true}});
    check({cell, 9, 49, 2, 3, {false, true}});
    check({cell, 70, 17, 2, 3, {false, true}});
  }
}

TEST_CASE("recurrent state that decays in silence reaches zero, and is never subnormal") {
  for (const Cell cell : {Cell::Gru, Cell::Lstm}) {
    Layer layer(cell, 5, 1, 1, 1, {false, false});
    layer.weights = randomValues(gatesOf(cell) * 25, .1f);
    layer.bias.clear();
    for (int i = 0; i < gatesOf(cell) * 5; i++) layer.operands[1].set(4 * i, 0);
    Buffer &hidden = layer.operands[2], &state = layer.operands[cell == Cell::Gru ? 2 : 3];
    int subnormals = 0;
    for (int step = 0; step < 300; step++) {
      layer.run();
      for (int at = 0; at < 20; at += 4) {
        for (const double x : {hidden.get(at), state.get(at)})
          subnormals += std::fpclassify(static_cast<float>(x)) == FP_SUBNORMAL;
      }
    }
    CHECK(subnormals == 0);
    for (int at = 0; at < 20; at += 4) CHECK(state.get(at) == 0);
  }
}

}  // namespace
}  // namespace pulsify::kernels::testing
