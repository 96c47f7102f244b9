// A row's statistics are a long chain of dependent instructions. Each pass therefore goes over several rows before the
// next begins, so that the chains overlap.
#include "engine/kernels/normalize.h"

#include "engine/kernels/fold.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels {

void normalize(const Normalizing& job, const Pointers& pointers, int32_t frames) {
  constexpr int kChunkRows = 8;
  const int32_t columns = job.columns;
  const double share = 1. / columns;
  forEachChunk<kChunkRows>(job.rows, frames, [&](std::span<const Offsets> rows) {
    const auto start = [&](size_t row, int operand) { return pointers[operand] + offsetOf(rows[row], operand); };
    const auto meanOf = [&](size_t row, auto term) {
      Sums sums;
      foldRun(sums, start(row, 1), columns, term);
      return sums.all(share);
    };
    std::array<float, kChunkRows> means{}, factors;
    for (size_t row = 0; job.centres && row < rows.size(); row++) means[row] = meanOf(row, std::identity{});
    for (size_t row = 0; row < rows.size(); row++) {
      const auto square = [mean = splat(means[row])](Floats x) { return (x - mean) * (x - mean); };
      factors[row] = 1 / std::sqrt(meanOf(row, square) + job.epsilon);
    }
    for (size_t row = 0; row < rows.size(); row++) {
      std::byte* to = start(row, 0);
      const std::byte *from = start(row, 1), *scale = start(row, 2), *bias = start(row, 3);
      const Floats mean = splat(means[row]), factor = splat(factors[row]);
      for (int32_t left = columns, at = 0; left > 0; left -= kLanes, at += kVectorBytes)
        storeFirst(to + at, madd((load(from + at) - mean) * factor, load(scale + at), load(bias + at)), left);
    }
  });
}

}  // namespace pulsify::kernels
