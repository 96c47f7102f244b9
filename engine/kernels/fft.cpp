// Three layers, each resting on the one before it.
//
// 1. A size 4m, where m has no prime factor above 5. The four lanes each take every fourth point and run the same
//    Stockham transform of size m; a last pass of radix 4 combines the lanes.
// 2. Any other size, as Bluestein's convolution with a chirp, done by two transforms of the first kind.
// 3. Real signals. An even number of reals is transformed as half as many complex points, which are then untangled.
//
// An inverse transform is a forward one with the real and imaginary parts exchanged before and after.
#include "engine/kernels/fft.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "engine/base/bytes.h"
#include "engine/base/error.h"
#include "engine/base/integers.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels {
namespace {

/// Four complex numbers.
struct Block {
  Floats re, im;
};

PULSIFY_INLINE Block operator+(Block a, Block b) { return {a.re + b.re, a.im + b.im}; }
PULSIFY_INLINE Block operator-(Block a, Block b) { return {a.re - b.re, a.im - b.im}; }
PULSIFY_INLINE Block operator*(Block a, Floats scale) { return {a.re * scale, a.im * scale}; }
PULSIFY_INLINE Block operator*(Block a, Block b) { return {a.re * b.re - a.im * b.im, madd(a.re, b.im, a.im * b.re)}; }
PULSIFY_INLINE Block timesMinusI(Block a) { return {a.im, -a.re}; }
PULSIFY_INLINE Block conjugate(Block a) { return {a.re, -a.im}; }
PULSIFY_INLINE Block exchanged(Block a) { return {a.im, a.re}; }

/// Complex numbers as two arrays.
struct Split {
  float *re, *im;

  Block at(int32_t i) const { return {load(re + i), load(im + i)}; }
  void set(int32_t i, Block x, int32_t count) const {
    storeFirst(re + i, x.re, count);
    storeFirst(im + i, x.im, count);
  }
  Split exchanged() const { return {im, re}; }
};

Block* blocksIn(const Bytes& bytes) { return reinterpret_cast<Block*>(bytes.data()); }

/// Calls body(block, first point) over `points` points.
PULSIFY_INLINE void forEachBlock(int32_t points, auto body) {
  for (int32_t block = 0; block * kLanes < points; block++) body(block, block * kLanes);
}

/// Blocks in which point i is exp(-2 pi i * turns(i)).
Bytes rotations(int64_t points, auto turns) {
  const Bytes table(ceilDiv(points, kLanes) * int64_t{sizeof(Block)});
  for (int32_t i = 0; i < points; i++) {
    const double angle = -2 * std::numbers::pi * turns(i);
    blocksIn(table)[i / kLanes].re[i % kLanes] = static_cast<float>(std::cos(angle));
    blocksIn(table)[i / kLanes].im[i % kLanes] = static_cast<float>(std::sin(angle));
  }
  return table;
}

// Layer 1.

PULSIFY_INLINE void butterfly(Block (&x)[2]) { x[1] = std::exchange(x[0], x[0] + x[1]) - x[1]; }

PULSIFY_INLINE void butterfly(Block (&x)[3]) {
  const Block sum = x[1] + x[2], middle = x[0] - sum * constant<.5f>();
  const Block side = timesMinusI(x[1] - x[2]) * constant<0.8660254038f>();
  x[0] = x[0] + sum, x[1] = middle + side, x[2] = middle - side;
}

PULSIFY_INLINE void butterfly(Block (&x)[4]) {
  const Block evenSum = x[0] + x[2], evenGap = x[0] - x[2], oddSum = x[1] + x[3], oddGap = timesMinusI(x[1] - x[3]);
  x[0] = evenSum + oddSum, x[1] = evenGap + oddGap, x[2] = evenSum - oddSum, x[3] = evenGap - oddGap;
}

PULSIFY_INLINE void butterfly(Block (&x)[5]) {
  const Floats cos1 = constant<0.3090169944f>(), cos2 = constant<-0.8090169944f>();
  const Floats sin1 = constant<0.9510565163f>(), sin2 = constant<0.5877852523f>();
  const Block sum1 = x[1] + x[4], sum2 = x[2] + x[3], gap1 = x[1] - x[4], gap2 = x[2] - x[3];
  const Block middle1 = x[0] + sum1 * cos1 + sum2 * cos2, side1 = timesMinusI(gap1 * sin1 + gap2 * sin2);
  const Block middle2 = x[0] + sum1 * cos2 + sum2 * cos1, side2 = timesMinusI(gap1 * sin2 - gap2 * sin1);
  x[0] = x[0] + sum1 + sum2;
  x[1] = middle1 + side1, x[2] = middle2 + side2, x[3] = middle2 - side2, x[4] = middle1 - side1;
}

/// Splits `stride` interleaved transforms of size Radix * groups into Radix times as many of size `groups`.
struct Pass {
  void (*run)(const Pass&, const Block* from, Block* to);
  int32_t groups, stride;
  Bytes twiddles;  ///< [groups][Radix - 1] blocks, with the same number in every lane.
};

template <int Radix>
void runPass(const Pass& pass, const Block* from, Block* to) {
  const int32_t stride = pass.stride, part = pass.groups * stride;
  const Block* twiddles = blocksIn(pass.twiddles);
  for (int32_t group = 0, groups = pass.groups; group < groups; group++) {
    for (const Block* end = from + stride; from != end; from++, to++) {
      Block x[Radix];
      unroll<Radix>([&](int j) { x[j] = from[j * part]; });
      butterfly(x);
      to[0] = x[0];
      if (group) unroll<Radix - 1>([&](int j) { to[(j + 1) * stride] = x[j + 1] * twiddles[j]; });
      else unroll<Radix - 1>([&](int j) { to[(j + 1) * stride] = x[j + 1]; });
    }
    to += (Radix - 1) * stride, twiddles += Radix - 1;
  }
}

bool isSmooth(int32_t size) {
  if (size % kLanes) return false;
  for (const int prime : {2, 3, 5}) {
    while (size % prime == 0) size /= prime;
  }
  return size == 1;
}

class SmoothFft {
 public:
  explicit SmoothFft(int32_t size)
      : blocks_(size / kLanes), laneTwiddles_(rotations(size, [&](int32_t i) {
          const int32_t steps = i / kLanes * (i % kLanes);
          return static_cast<double>(steps) / size;
        })) {
    for (int32_t length = blocks_; length > 1;) {
      const int radix = length % 4 == 0 ? 4 : length % 2 == 0 ? 2 : length % 3 == 0 ? 3 : 5;
      const auto turns = [&](int32_t i) {
        const int32_t block = i / kLanes, steps = block / (radix - 1) * (block % (radix - 1) + 1);
        return static_cast<double>(steps) / length;
      };
      constexpr std::array kRuns = {runPass<2>, runPass<3>, runPass<4>, runPass<5>};
      const int32_t groups = length / radix;
      passes_.push_back({kRuns[radix - 2], groups, blocks_ / length, rotations(groups * (radix - 1) * kLanes, turns)});
      length = groups;
    }
  }

  int32_t size() const { return blocks_ * kLanes; }

  /// Overwrites `points` and `spare`, which are equally long.
  [[gnu::noinline]] void run(Block* points, Block* spare, Split result) const {
    for (const Pass& pass : passes_) {
      pass.run(pass, points, spare);
      std::swap(points, spare);
    }
    const Block* twiddles = blocksIn(laneTwiddles_);
    for (int32_t k = 0, blocks = blocks_; k < blocks; k += kLanes) {
      Block x[kLanes];
      unroll<kLanes>([&](int j) {
        const int32_t i = std::min(k + j, blocks - 1);
        x[j] = points[i] * twiddles[i];
      });
      transpose(x[0].re, x[1].re, x[2].re, x[3].re);
      transpose(x[0].im, x[1].im, x[2].im, x[3].im);
      butterfly(x);
      unroll<kLanes>([&](int j) { result.set(j * blocks + k, x[j], blocks - k); });
    }
  }

 private:
  int32_t blocks_;
  Bytes laneTwiddles_;
  std::vector<Pass> passes_;
};

// Layer 2.

/// The parts of the scratch memory. Each holds the padded size, and has a block to spare on both sides.
struct Scratch {
  static constexpr int64_t bytesFor(int64_t padded) { return (3 * (padded / kLanes) + 4) * sizeof(Block); }

  Scratch(std::byte* memory, int32_t padded)
      : points(reinterpret_cast<Block*>(memory)), spare(points + padded / kLanes) {
    split.re = reinterpret_cast<float*>(spare + padded / kLanes) + kLanes;
    split.im = split.re + padded + 3 * kLanes;
  }

  Block *points, *spare;
  Split split{};
};

class ComplexFft {
 public:
  explicit ComplexFft(int32_t size) : size_(size), smooth_(paddedSizeFor(size)) {
    if (padded() == size) return;
    chirp_ = rotations(size, [&](int64_t i) { return double(i * i % (2 * size)) / (2 * size); });
    const Bytes memory(Scratch::bytesFor(padded()));
    const Scratch scratch(memory.data(), padded());
    for (int32_t i = 1 - size; i < size; i++) {
      const int32_t from = std::abs(i), to = i < 0 ? i + padded() : i;
      const Block x = conjugate(blocksIn(chirp_)[from / kLanes]) * splat(1.f / padded());
      scratch.points[to / kLanes].re[to % kLanes] = x.re[from % kLanes];
      scratch.points[to / kLanes].im[to % kLanes] = x.im[from % kLanes];
    }
    smooth_.run(scratch.points, scratch.spare, scratch.split);
    filter_ = Bytes(padded() / kLanes * int64_t{sizeof(Block)});
    forEachBlock(padded(), [&](int32_t block, int32_t i) { blocksIn(filter_)[block] = scratch.split.at(i); });
  }

  int32_t size() const { return size_; }
  int32_t padded() const { return smooth_.size(); }

  /// Transforms `scratch.points`, whose spare lanes may hold anything. `result` may be `scratch.split`.
  [[gnu::noinline]] void run(const Scratch& scratch, Split result) const {
    Block* points = scratch.points;
    if (padded() == size_) return smooth_.run(points, scratch.spare, result);
    const Block *chirp = blocksIn(chirp_), *filter = blocksIn(filter_);
    forEachBlock(padded(), [&](int32_t block, int32_t i) {
      const Block x = i < size_ ? points[block] * chirp[block] : Block{};
      const Words past = Words{0, 1, 2, 3} >= size_ - i;
      points[block] = {zeroWhere(past, x.re), zeroWhere(past, x.im)};
    });
    smooth_.run(points, scratch.spare, scratch.split);
    forEachBlock(padded(),
                 [&](int32_t block, int32_t i) { points[block] = exchanged(scratch.split.at(i) * filter[block]); });
    smooth_.run(points, scratch.spare, scratch.split.exchanged());
    forEachBlock(size_,
                 [&](int32_t block, int32_t i) { result.set(i, scratch.split.at(i) * chirp[block], size_ - i); });
  }

 private:
  static int32_t paddedSizeFor(int32_t size) {
    if (isSmooth(size)) return size;
    int32_t padded = 2 * size - 1;
    while (!isSmooth(padded)) padded++;
    return padded;
  }

  int32_t size_;
  SmoothFft smooth_;
  Bytes chirp_, filter_;
};

}  // namespace

// Layer 3.

struct FftTables {
  using Row = void (*)(const FftTables&, const Scratch&, Split result, Split operand);

  Row row;
  ComplexFft complex;
  Bytes untangling;  ///< For an even number of reals: (1 - i exp(-2 pi i k / size)) / 2, for each bin k.
};

namespace {

void complexRow(const FftTables& tables, const Scratch& scratch, Split result, Split operand) {
  forEachBlock(tables.complex.size(), [&](int32_t block, int32_t i) { scratch.points[block] = operand.at(i); });
  tables.complex.run(scratch, result);
}

void inverseComplexRow(const FftTables& tables, const Scratch& scratch, Split result, Split operand) {
  const int32_t size = tables.complex.size();
  const Floats scale = splat(1.f / size);
  forEachBlock(size, [&](int32_t block, int32_t i) { scratch.points[block] = exchanged(operand.at(i)) * scale; });
  tables.complex.run(scratch, result.exchanged());
}

void oddRealRow(const FftTables& tables, const Scratch& scratch, Split result, Split operand) {
  const int32_t size = tables.complex.size(), bins = size / 2 + 1;
  forEachBlock(size, [&](int32_t block, int32_t i) { scratch.points[block] = {load(operand.re + i), Floats{}}; });
  tables.complex.run(scratch, scratch.split);
  forEachBlock(bins, [&](int32_t, int32_t i) { result.set(i, scratch.split.at(i), bins - i); });
  result.im[0] = 0;
}

void inverseOddRealRow(const FftTables& tables, const Scratch& scratch, Split result, Split operand) {
  const int32_t size = tables.complex.size();
  const Split all = scratch.split;
  all.re[0] = operand.re[0], all.im[0] = 0;
  for (int32_t k = 1; k <= size / 2; k++) {
    all.re[size - k] = all.re[k] = operand.re[k];
    all.im[size - k] = -(all.im[k] = operand.im[k]);
  }
  inverseComplexRow(tables, scratch, {result.re, all.im}, all);
}

/// Mixes each point from k on with the conjugate of its mirror image about half / 2.
PULSIFY_INLINE Block untangle(Split points, int32_t half, int32_t k, Block weight) {
  const Block backward = points.at(half - k - (kLanes - 1));
  const Block mirror = conjugate({reversed(backward.re), reversed(backward.im)});
  return mirror + weight * (points.at(k) - mirror);
}

void evenRealRow(const FftTables& tables, const Scratch& scratch, Split result, Split operand) {
  const int32_t half = tables.complex.size();
  const Split split = scratch.split;
  Block* points = scratch.points;
  forEachBlock(half, [&](int32_t block, int32_t i) {
    const Floats low = load(operand.re + 2 * i), high = load(operand.re + 2 * i + kLanes);
    points[block] = {evens(low, high), odds(low, high)};
  });
  tables.complex.run(scratch, split);
  split.re[half] = split.re[0], split.im[half] = split.im[0];
  const Block* weights = blocksIn(tables.untangling);
  forEachBlock(half + 1, [&](int32_t block, int32_t k) {
    result.set(k, untangle(split, half, k, weights[block]), half + 1 - k);
  });
}

void inverseEvenRealRow(const FftTables& tables, const Scratch& scratch, Split result, Split operand) {
  const int32_t half = tables.complex.size();
  const Split split = scratch.split;
  const Floats scale = splat(1.f / half);
  forEachBlock(half + 1, [&](int32_t, int32_t k) { split.set(k, operand.at(k) * scale, kLanes); });
  split.im[0] = split.im[half] = 0;
  const Block* weights = blocksIn(tables.untangling);
  Block* points = scratch.points;
  forEachBlock(half, [&](int32_t block, int32_t k) {
    points[block] = exchanged(untangle(split, half, k, conjugate(weights[block])));
  });
  tables.complex.run(scratch, split.exchanged());
  forEachBlock(half, [&](int32_t, int32_t i) {
    const Block x = split.at(i);
    storeFirst(result.re + 2 * i, zipLow(x.re, x.im), 2 * (half - i));
    if (i + 2 < half) storeFirst(result.re + 2 * i + kLanes, zipHigh(x.re, x.im), 2 * (half - i - 2));
  });
}

}  // namespace

[[clang::minsize]] std::shared_ptr<const FftTables> prepareFft(Transform transform, int32_t size) {
  invariant(size > 0, "a transform has at least one point");
  constexpr std::array kRows = {oddRealRow, inverseOddRealRow, complexRow, inverseComplexRow};
  const bool halved = transform < Transform::Complex && size % 2 == 0;
  const auto tables =
      std::make_shared<FftTables>(kRows[std::to_underlying(transform)], ComplexFft(halved ? size / 2 : size));
  if (!halved) return tables;
  tables->row = transform == Transform::Real ? evenRealRow : inverseEvenRealRow;
  tables->untangling = rotations(size / 2 + 1, [&](int32_t k) { return double(k) / size; });
  forEachBlock(size / 2 + 1, [&](int32_t block, int32_t) {
    Block& weight = blocksIn(tables->untangling)[block];
    weight = (Block{splat(1.f), Floats{}} + timesMinusI(weight)) * splat(.5f);
  });
  return tables;
}

int64_t scratchBytesOf(const FftTables& tables) { return Scratch::bytesFor(tables.complex.padded()); }

void transform(const Transforming& job, const Pointers& pointers, int32_t frames) {
  const FftTables& tables = *job.tables;
  const Scratch scratch(pointers[2], tables.complex.padded());
  const auto split = [](std::byte* real, int32_t toImaginary) {
    return Split{reinterpret_cast<float*>(real), reinterpret_cast<float*>(real + toImaginary)};
  };
  forEachTurn(job.rows, frames, [&](Offsets at) {
    tables.row(tables, scratch, split(pointers[0] + at[0], job.resultImaginary),
               split(pointers[1] + at[1], job.operandImaginary));
  });
}

}  // namespace pulsify::kernels
