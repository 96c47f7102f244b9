#include "engine/kernels/sliding.h"
#include "engine/ops/slide.h"
#include "tests/engine/kernels/support.h"

namespace pulsify::kernels::testing {
namespace {

struct Convolution {
  int channels, columns, size, stride, dilation;
};

/// Two lines of `frames` rows each, with a bias, a slope, a clamp and a residual. Returns whether the taps slide.
bool checkAgainstPlainSums(const Convolution& c, int frames, bool poisoned) {
  const int pixel = 4 * c.channels, row = 4 * c.columns,
            line = ((frames - 1) * c.stride + (c.size - 1) * c.dilation + 2) * pixel;
  Product job{.batches = {Loop{}}, .columns = c.columns, .low = -3, .high = 4, .residual = Residual::Before};
  job.rows = {{2, 0, {frames * row + 8, line, 0, frames * row}}, {0, 1, {row, c.stride * pixel, 0, row}}};
  for (int k = 0; k < c.size * c.channels; k++)
    job.taps.push_back(k / c.channels * c.dilation * pixel + k % c.channels * 4);
  const int depth = static_cast<int>(job.taps.size());
  const auto weights = randomValues(depth * c.columns, 1 / std::sqrt(depth)), bias = randomValues(c.columns),
             slope = randomValues(c.columns);
  const DenseWeights dense{1, depth, c.columns, weights, bias, slope};
  job.packed = packWeights(ProductMode::Matrix, dense);
  const std::optional<Slide> slide = findSlide(job, 1000);
  if (!slide) return false;

  const Nest columns = joined(job.rows, {{c.columns, 0, {4, 0, 0, 4}}});
  Buffer input =
      filledFor(joined(job.rows, {{c.size, 0, {0, c.dilation * pixel}}, {c.channels, 0, {0, 4}}}), frames, 1);
  Buffer residual = filledFor(columns, frames, 3), result = bufferFor(columns, frames, 0), expected = result;
  if (poisoned) input.set(frames / 2 * c.stride * pixel, NAN);
  int column = 0;
  visit(columns, frames, [&](Place at) {
    const int j = column++ % c.columns;
    double sum = bias[j] + residual.get(at[3]);
    for (int k = 0; k < depth; k++) sum += input.get(at[1] + job.taps[k]) * weights[k * c.columns + j];
    expected.set(at[0], std::clamp<double>(sum < 0 ? sum * slope[j] : sum, job.low, job.high));
  });
  const SlidingProduct sliding(job, *slide, packSliding(*slide, dense));
  Buffer scratch(static_cast<int>(sliding.scratchBytes()));
  multiply(sliding, {result.data(), input.data(), scratch.data(), residual.data()}, frames);
  CHECK(result.errorFrom(expected) < 1e-5);
  return true;
}

TEST_CASE("sliding products match plain sums, and spread NaN no further") {
  for (const Convolution c : {Convolution{32, 32, 3, 1, 1},
                              {17, 37, 5, 1, 3},
                              {21, 30, 4, 1, 1},
                              {16, 23, 13, 1, 2},
                              {24, 48, 8, 4, 1},
                              {64, 65, 2, 1, 5}}) {
    for (const int frames : {1, 7, 31, 46, 130}) {
      CAPTURE(c.size);
      CAPTURE(frames);
      CHECK(checkAgainstPlainSums(c, frames, false));
      CHECK(checkAgainstPlainSums(c, frames, true));
    }
  }
}

TEST_CASE("a product whose rows share no input does not slide") {
  CHECK_FALSE(checkAgainstPlainSums({64, 64, 1, 1, 1}, 100, false));
  CHECK_FALSE(checkAgainstPlainSums({64, 64, 4, 4, 1}, 100, false));
}

}  // namespace
}  // namespace pulsify::kernels::testing
