#include "engine/kernels/whole.h"
#include "tests/engine/kernels/support.h"

namespace pulsify::kernels::testing {
namespace {

float randomSteps() { return std::round(randomValue() * kMostWeightSteps); }

/// Rows of `runs` runs of `run` elements, with a gap after each run.
void checkProduct(int rows, int runs, int run, int columns) {
  const int depth = runs * run, rowBytes = runs * (run + 1) * 4, resultBytes = (columns + 1) * 4;
  const auto stepOf = [](int column) { return std::ldexp(1.f, -(column % 5)); };
  std::vector<float> weights(depth * columns), bias(columns, 0.5f);
  for (int i = 0; i < depth * columns; i++) weights[i] = randomSteps() * stepOf(i % columns);
  WholeProduct job{.weights = packWhole({1, depth, columns, weights, bias}).value(), .step = 0.25f};
  job.product = {.batches = {Loop{}},
                 .rows = {Loop{rows, 0, {resultBytes, rowBytes}}},
                 .columns = columns,
                 .run = run,
                 .high = 9000};
  for (int k = 0; k < depth; k++) job.product.taps.push_back((k + k / run) * 4);

  Buffer a(rows * rowBytes), result(rows * resultBytes), expected = result, scratch(job.scratchBytes());
  for (int row = 0; row < rows; row++) {
    for (const int tap : job.product.taps) a.set(row * rowBytes + tap, randomSteps() * job.step);
    for (int column = 0; column < columns; column++) {
      double sum = bias[column];
      for (int k = 0; k < depth; k++)
        sum += a.get(row * rowBytes + job.product.taps[k]) * weights[k * columns + column];
      expected.set(row * resultBytes + column * 4, std::min<double>(sum, job.product.high));
    }
  }
  multiply(job, {result.data(), a.data(), scratch.data()}, 0);
  CHECK(result.errorFrom(expected) == 0);
}

TEST_CASE("a product of whole numbers is exact for every remainder of rows, taps and columns") {
  for (const int rows : {1, 4, 7, 37})
    for (const int run : {1, 3, 4, 9})
      for (const int columns : {1, 4, 7, 8, 21}) checkProduct(rows, 3, run, columns);
}

TEST_CASE("weights that have no common step are not packed as whole numbers") {
  CHECK(!packWhole({1, 16, 2, randomValues(32)}));
}

}  // namespace
}  // namespace pulsify::kernels::testing
