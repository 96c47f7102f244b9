// A row's statistics are a long chain of dependent instructions. Each pass therefore goes over several rows before the
// next begins, so that the chains overlap.
#include "engine/kernels/rows.h"

#include "engine/kernels/fold.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels {
namespace {

constexpr int kChunkRows = 8;

/// One number for each row of a chunk.
using Statistics = std::array<float, kChunkRows>;

struct Chunk {
  const Pointers& pointers;
  std::span<const Offsets> rows;
  int32_t columns;

  std::byte* start(size_t row, int operand) const { return pointers[operand] + offsetOf(rows[row], operand); }

  /// `scale` times the total of what termOf(row) makes of each row's elements.
  template <class Total>
  PULSIFY_INLINE Statistics fold(int operand, double scale, auto termOf) const {
    Statistics totals;
    for (size_t row = 0; row < rows.size(); row++) {
      Total total;
      foldRun(total, start(row, operand), columns, termOf(row));
      totals[row] = total.all(scale);
    }
    return totals;
  }

  /// Sets a row of the result to formula(the byte offset in the row).
  PULSIFY_INLINE void write(size_t row, auto formula) const {
    std::byte* to = start(row, 0);
    for (int32_t left = columns, at = 0; left > 0; left -= kLanes, at += kVectorBytes)
      storeFirst(to + at, formula(at), left);
  }
};

template <class Total>
[[gnu::noinline]] Statistics totalsOf(const Chunk& chunk, int operand, double scale = 1) {
  return chunk.fold<Total>(operand, scale, [](size_t) { return std::identity{}; });
}

PULSIFY_INLINE void forEachChunkOf(const Rows& job, const Pointers& pointers, int32_t frames, auto body) {
  forEachChunk<kChunkRows>(job.nest, frames,
                           [&](std::span<const Offsets> rows) { body(Chunk{pointers, rows, job.columns}); });
}

}  // namespace

void normalize(const Normalizing& job, const Pointers& pointers, int32_t frames) {
  const double share = 1. / job.rows.columns;
  forEachChunkOf(job.rows, pointers, frames, [&](const Chunk& chunk) {
    const Statistics means = job.centres ? totalsOf<Sums>(chunk, 1, share) : Statistics{};
    Statistics factors = chunk.fold<Sums>(
        1, share, [&](size_t row) { return [mean = splat(means[row])](Floats x) { return (x - mean) * (x - mean); }; });
    for (float& factor : std::span(factors).first(chunk.rows.size())) factor = 1 / std::sqrt(factor + job.epsilon);
    for (size_t row = 0; row < chunk.rows.size(); row++) {
      const std::byte *from = chunk.start(row, 1), *scale = chunk.start(row, 2), *bias = chunk.start(row, 3);
      const Floats mean = splat(means[row]), factor = splat(factors[row]);
      chunk.write(
          row, [&](int32_t at) { return madd((load(from + at) - mean) * factor, load(scale + at), load(bias + at)); });
    }
  });
}

void softmax(const Rows& job, const Pointers& pointers, int32_t frames) {
  forEachChunkOf(job, pointers, frames, [&](const Chunk& chunk) {
    const Statistics maxima = totalsOf<Maxima>(chunk, 1);
    for (size_t row = 0; row < chunk.rows.size(); row++) {
      const std::byte* from = chunk.start(row, 1);
      chunk.write(row, [from, largest = splat(maxima[row])](int32_t at) { return exp(load(from + at) - largest); });
    }
    const Statistics sums = totalsOf<Sums>(chunk, 0);
    for (size_t row = 0; row < chunk.rows.size(); row++) {
      const std::byte* powers = chunk.start(row, 0);
      chunk.write(row, [powers, factor = splat(1 / sums[row])](int32_t at) { return load(powers + at) * factor; });
    }
  });
}

}  // namespace pulsify::kernels
