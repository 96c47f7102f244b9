// The points are 0, 1, -1, 2, -2, 1/2, -1/2 and infinity. With M(x) the product of x - p over the finite ones, the
// inputs are weighted by the coefficients of M(x) / (x - p), a filter becomes its polynomial at p over M'(p), and row i
// of a tile is the sum over the points of p^i times their product.
#include "engine/kernels/sliding.h"

#include <algorithm>
#include <utility>

#include "engine/kernels/maths.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels {
namespace {

constexpr std::array<double, kPoints - 1> kFinitePoints{0, 1, -1, 2, -2, 0.5, -0.5};
constexpr int kMostTiles = 36;
/// With fewer, the eight matrices are loaded for too little work.
constexpr int kLeastTiles = 4;

int32_t wholeVectors(int32_t columns) { return (columns + kLanes - 1) / kLanes * kLanes; }

/// What a filter's tap is weighted by at a point.
double weightAt(int point, int tap, int taps) {
  if (point == kPoints - 1) return tap == taps - 1;
  double weight = 1;
  for (int i = 0; i < tap; i++) weight *= kFinitePoints[point];
  for (const double other : kFinitePoints)
    if (other != kFinitePoints[point]) weight /= kFinitePoints[point] - other;
  return weight;
}

[[gnu::noinline]] void transformInputs(const Slide& slide, const std::byte* from, int32_t step, std::byte* to,
                                       int32_t pointBytes) {
  for (const Slide::Vector& vector : slide.vectors) {
    Floats d[kPoints];
    unroll<kPoints>([&](int i) { d[i] = load(from + vector.input + i * step); });
    std::byte* at = to + vector.filter * kFloatBytes;
    const auto pair = [&](int point, Floats even, Floats odd) {
      store(at + point * pointBytes, even + odd);
      store(at + (point + 1) * pointBytes, even - odd);
    };
    store(at, madd(d[2] - d[4], constant<5.25f>(), d[6] - d[0]));
    store(at + 7 * pointBytes, madd(d[3] - d[5], constant<5.25f>(), d[7] - d[1]));
    pair(1, madd(d[4], constant<-4.25f>(), d[2] + d[6]), madd(d[3], constant<-4.25f>(), d[1] + d[5]));
    const Floats third = d[3] * constant<-2.5f>();
    pair(3, madd(madd(d[4], constant<-5.f>(), d[2]), constant<.25f>(), d[6]),
         madd(d[1], constant<.5f>(), third + (d[5] + d[5])));
    pair(5, madd(madd(d[4], constant<-1.25f>(), d[2]), constant<4.f>(), d[6]),
         madd(d[5], constant<.5f>(), third + (d[1] + d[1])));
  }
}

/// Writes a tile's rows. Returns zeros if all that went into them is finite.
template <int Rows>
[[gnu::noinline]] Floats transformResults(const SlidingProduct& job, const std::byte* from, int32_t pointBytes,
                                          std::byte* to, const std::byte* residual, const Offsets& step) {
  const Product& plain = job.plain;
  const bool clamps = plain.low > -kInfinity || plain.high < kInfinity;
  Floats check{};
  for (int32_t column = 0; column < plain.columns; column += kLanes) {
    const int32_t offset = column * kFloatBytes;
    const auto at = [&](int point) { return load(from + offset + point * pointBytes); };
    Floats y[Rows];
    unroll<2>([&](int odd) {
      const auto both = [&](int point) { return odd ? at(point) - at(point + 1) : at(point) + at(point + 1); };
      const Floats ones = both(1);
      Floats twos = both(3), halves = both(5);
      if (odd) twos += twos, halves *= constant<.5f>();
      unroll<(Rows + 1) / 2>([&](int i) {
        if (2 * i + odd < Rows) y[2 * i + odd] = ones + twos + halves;
        twos *= constant<4.f>(), halves *= constant<.25f>();
      });
    });
    y[0] += at(0), y[Rows - 1] += at(kPoints - 1);
    const Floats ends = y[0] + y[Rows - 1];
    check += ends - ends;  // NOLINT(misc-redundant-expression): not 0 for infinity or NaN

    const auto addResidual = [&] { unroll<Rows>([&](int i) { y[i] += load(residual + offset + i * step[3]); }); };
    if (plain.residual == Residual::Before) addResidual();
    if (!job.slope.empty()) unroll<Rows>([&](int i) { y[i] = leaky(y[i], load(&job.slope[column])); });
    if (clamps) unroll<Rows>([&](int i) { y[i] = clamp(y[i], splat(plain.low), splat(plain.high)); });
    if (plain.residual == Residual::After) addResidual();
    unroll<Rows>([&](int i) { storeFirst(to + offset + i * step[0], y[i], plain.columns - column); });
  }
  return check;
}

Pointers withWeights(const Product& job, Pointers pointers) {
  pointers[2] = job.packed->bytes.data();
  return pointers;
}

/// Whether the results are finite.
[[gnu::noinline]] bool multiplyTiles(const SlidingProduct& job, const Pointers& pointers, const Offsets* tiles,
                                     int32_t count) {
  static constexpr std::array kTransforms{transformResults<7>, transformResults<6>, transformResults<5>,
                                          transformResults<4>};
  const Offsets step = stridesOf(job.plain.rows[job.slide.loop]) * job.slide.dilation;
  const auto &perPoint = job.points.batches[0].strides, &perTile = job.points.rows[0].strides;
  std::byte *results = pointers[2], *inputs = results + kPoints * perPoint[0];
  for (int32_t i = 0; i < count; i++)
    transformInputs(job.slide, pointers[1] + tiles[i][1], step[1], inputs + i * perTile[1], perPoint[1]);
  multiply(job.points, withWeights(job.points, {results, inputs, nullptr, results}), count);
  Floats check{};
  for (int32_t i = 0; i < count; i++)
    check += kTransforms[job.slide.taps - 2](job, results + i * perTile[0], perPoint[0], pointers[0] + tiles[i][0],
                                             pointers[3] + tiles[i][3], step);
  return !any(check != Floats{});
}

/// As many as keep the transformed values in the first-level cache, where the matrices leave room for that.
int32_t chunkTilesFor(int32_t filters, int32_t columns) {
  return std::clamp(24'000 / (kPoints * (filters + columns) * kFloatBytes) / 12 * 12, 12, kMostTiles);
}

[[clang::minsize]] Product productAtPoints(PackedWeights weights, int32_t filters, int32_t columns) {
  const int32_t resultBytes = columns * kFloatBytes, inputBytes = filters * kFloatBytes;
  const int32_t tiles = chunkTilesFor(filters, columns);
  // The padding keeps the eight points out of each other's cache sets.
  const Loop points{kPoints, 0, {tiles * resultBytes + 64, tiles * inputBytes + 64, weights.matrixBytes}};
  return productOfRows(points, {resultBytes, inputBytes}, filters, columns, std::move(weights));
}

[[clang::minsize]] Product afterTiles(Product job, const Slide& slide) {
  Loop& left = job.rows[slide.loop];
  left = left.perFrame ? Loop{0, 1, left.strides} : Loop{left.count - slide.covered(left.count), 0, left.strides};
  return job;
}

}  // namespace

SlidingWeights packSliding(const Slide& slide, const DenseWeights& weights) {
  const int filters = slide.filterCount(), width = wholeVectors(weights.columns);
  std::vector<float> values(kPoints * filters * width), bias(kPoints * width);
  for (int point = 0; point < kPoints; point++) {
    std::array<double, kPoints> factors{};
    for (int tap = 0; tap < slide.taps; tap++) factors[tap] = weightAt(point, tap, slide.taps);
    for (int filter = 0; filter < filters; filter++) {
      for (int column = 0; column < weights.columns; column++) {
        double sum = 0;
        for (int tap = 0; tap < slide.taps; tap++)
          if (const int k = slide.filters[filter * slide.taps + tap]; k >= 0)
            sum += factors[tap] * weights.values[k * weights.columns + column];
        values[(point * filters + filter) * width + column] = static_cast<float>(sum);
      }
    }
  }
  // The point 1 goes into every row as it is.
  std::ranges::copy(weights.bias, bias.begin() + width);
  std::vector<float> slope(weights.slope.empty() ? 0 : width);
  std::ranges::copy(weights.slope, slope.begin());
  return {packWeights(ProductMode::Matrix, {kPoints, filters, width, values, bias}), std::move(slope)};
}

[[clang::minsize]] SlidingProduct::SlidingProduct(Product whole, Slide along, SlidingWeights weights)
    : plain(std::move(whole)),
      slide(std::move(along)),
      slope(std::move(weights.slope)),
      outer(plain.rows),
      chunkTiles(chunkTilesFor(slide.filterCount(), wholeVectors(plain.columns))),
      points(productAtPoints(std::move(weights.points), slide.filterCount(), wholeVectors(plain.columns))),
      rest(afterTiles(plain, slide)) {
  outer[slide.loop] = {};
  if (outer.size() > 1) outer.erase(outer.begin() + slide.loop);
}

int64_t SlidingProduct::scratchBytes() const {
  return int64_t{kPoints} * (points.batches[0].strides[0] + points.batches[0].strides[1]);
}

void multiply(const SlidingProduct& job, const Pointers& pointers, int32_t frames) {
  const Slide& slide = job.slide;
  const Loop& loop = job.plain.rows[slide.loop];
  const int32_t length = loop.length(frames), covered = slide.covered(length),
                block = slide.tileRows() * slide.dilation;
  int32_t left = (covered + block - 1) / block * slide.dilation;
  for (const Loop& other : job.outer) left *= other.length(frames);

  bool finite = left >= kLeastTiles;
  std::array<Offsets, kMostTiles> tiles;
  int32_t count = 0;
  forEachTurn(job.outer, frames, [&](Offsets at) {
    for (int32_t first = 0; finite && first < covered; first += block) {
      for (int32_t phase = 0; phase < slide.dilation; phase++) {
        tiles[count++] = at + stridesOf(loop) * (std::min(first, covered - block) + phase);
        if (--left == 0 || count == job.chunkTiles)
          finite &= multiplyTiles(job, pointers, tiles.data(), std::exchange(count, 0));
      }
    }
  });
  if (!finite) return multiply(job.plain, withWeights(job.plain, pointers), frames);
  if (covered == length) return;
  const Pointers rest = moved(pointers, stridesOf(loop) * covered);
  multiply(job.rest, withWeights(job.rest, rest), loop.perFrame ? length - covered : frames);
}

}  // namespace pulsify::kernels
