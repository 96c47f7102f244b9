// Rows are listed a chunk at a time, so a tile may take its rows from different turns of the outer loops.
#include "engine/kernels/tiled.h"

#include "engine/kernels/sparse.h"
#include "engine/kernels/thin.h"
#include "engine/kernels/tile.h"

namespace pulsify::kernels {
namespace {

using namespace tiles;

/// Rows that share each trip of a panel into the first-level cache. Every tile's height divides it.
constexpr int kChunkRows = 72;

struct Shape {
  ProductMode mode;
  uint8_t rows, vectors;
  bool overlaps;
  decltype(Strip::cover) cover, coverOneRun;
};

/// Only the tiles that do most of the work are worth a second copy.
template <ProductMode Mode, int Rows, int Vectors>
constexpr Shape kShape{Mode,
                       Tile<Mode, Rows, Vectors>::kHeight,
                       Vectors,
                       Tile<Mode, Rows, Vectors>::kOverlaps,
                       Tile<Mode, Rows, Vectors>::cover,
                       Tile<Mode, Rows, Vectors, Mode == Matrix && Rows >= 3>::cover};

/// Eight sums keep the arithmetic busy, and with their operands they fit in the 15 registers that V8 has on x86.
constexpr std::array kShapes{
    kShape<Matrix, 4, 2>,    kShape<Matrix, 3, 3>,    kShape<Matrix, 4, 1>,    kShape<Matrix, 2, 4>,
    kShape<Matrix, 2, 2>,    kShape<Matrix, 2, 1>,    kShape<Matrix, 1, 8>,    kShape<Matrix, 1, 7>,
    kShape<Matrix, 1, 6>,    kShape<Matrix, 1, 5>,    kShape<Matrix, 1, 4>,    kShape<Matrix, 1, 3>,
    kShape<Matrix, 1, 2>,    kShape<Matrix, 1, 1>,    kShape<Depthwise, 3, 2>, kShape<Depthwise, 3, 1>,
    kShape<Depthwise, 1, 4>, kShape<Depthwise, 1, 2>, kShape<Depthwise, 1, 1>, kShape<Dot, 2, 4>,
    kShape<Dot, 3, 3>,       kShape<Dot, 4, 2>,       kShape<Dot, 4, 1>,       kShape<Dot, 1, 4>,
    kShape<Dot, 1, 3>,       kShape<Dot, 1, 2>,       kShape<Dot, 1, 1>};

bool serves(const Shape& shape, const Product& job) {
  if (job.mode == Sparse) return shape.mode == Depthwise && shape.rows == 1;
  // A row that is done twice would add twice to a result that is its own residual.
  return shape.mode == job.mode && (job.packed || !shape.overlaps);
}

/// How many tiles of a shape to take, with `left` vectors still to cover at its height.
int32_t tilesOf(const Shape& shape, const Product& job, int32_t left) {
  // Half a panel can only come last.
  if (shape.vectors % kPanelVectors || shape.mode == Dot) return left == shape.vectors;
  // Alone, it would have so few sums that each addition waits for the last, so it goes with the panel before it.
  const bool leavesThree = job.packed && shape.mode == Matrix && shape.rows == 4 && left % kPanelVectors;
  return (left - (leavesThree ? kPanelVectors : 0)) / shape.vectors;
}

/// For each height, covers the columns with tiles of each width in turn.
[[clang::minsize]] std::vector<Strip> stripsOf(const TiledProduct& job) {
  const auto panelBytes = static_cast<int32_t>(panelBytesFor(job.tileTaps));
  const auto after = [&](int32_t panels) {
    return Strip::Place{panels * kTapBytes, job.packed ? panels * panelBytes : 0,
                        panels * (job.packed ? panelBytes : job.panelStride)};
  };
  const int32_t vectors = job.mode == Dot ? job.columns : vectorsOf(job.columns);
  std::vector<Strip> strips;
  int32_t covered = 0;
  for (const Shape& shape : kShapes) {
    if (!serves(shape, job)) continue;
    if (!strips.empty() && strips.back().rows != shape.rows) covered = 0;
    if (const int32_t tiles = tilesOf(shape, job, vectors - covered)) {
      // With its panels as far apart as there are tiles, each tile reads on where the last one stopped, so the
      // processor goes on fetching ahead. Only neighbours share a band.
      const bool spreads = job.mode == Matrix && !job.banded;
      Strip& strip =
          strips.emplace_back(job.tileRun == job.tileTaps ? shape.coverOneRun : shape.cover, shape.rows, tiles,
                              after(covered / kPanelVectors), after(spreads ? 1 : shape.vectors / kPanelVectors),
                              after(spreads ? tiles : 1));
      if (job.packed) strip.start.weights += sizeof(Panel);
      covered += tiles * shape.vectors;
      strip.isLast = covered == vectors;
    }
  }
  return strips;
}

PULSIFY_INLINE void coverRows(const TiledProduct& job, const Pointers& pointers, const Offsets* row,
                              const Offsets* end) {
  for (const Strip* strip = job.strips.data(); row != end; strip++) {
    if (end - row < strip->rows) continue;
    const Offsets* next = strip->cover(job, *strip, pointers, row, end);
    if (strip->isLast) row = next;
  }
}

/// Calls body(pointers, rows) for each matrix and each chunk of its rows.
PULSIFY_INLINE void forEachMatrix(const Product& job, const Pointers& pointers, int32_t frames, auto body) {
  forEachChunk<kChunkRows>(job.rows, frames, [&](std::span<const Offsets> rows) {
    forEachTurn(job.batches, frames, [&](Offsets at) { body(moved(pointers, at), rows); });
  });
}

[[gnu::noinline]] void multiplyInChunks(const TiledProduct& job, const Pointers& pointers, int32_t frames) {
  forEachMatrix(job, pointers, frames, [&](const Pointers& matrix, std::span<const Offsets> rows) {
    coverRows(job, matrix, rows.data(), rows.data() + rows.size());
  });
}

/// The sums go through a depthwise product with ones, whose tiles add the bias and do all that follows it.
void multiplySparsely(const TiledProduct& job, const Pointers& pointers, int32_t frames) {
  std::array<Floats, kMostSparse / kLanes> sums;
  forEachMatrix(job, pointers, frames, [&](const Pointers& matrix, std::span<const Offsets> rows) {
    const Pointers ending{matrix[0], reinterpret_cast<std::byte*>(sums.data()), matrix[2], matrix[3]};
    for (Offsets row : rows) {
      sumSparsely(sums.data(), job, matrix[1] + row[1], matrix[2] + panelsOf(job.columns) * panelBytesFor(1));
      row[1] = -job.taps[0];
      coverRows(job, ending, &row, &row + 1);
    }
  });
}

uint32_t finishOf(const Product& job) {
  const bool leaks = job.packed && job.packed->hasSlope, clamps = job.low > -kInfinity || job.high < kInfinity;
  if (!leaks && !clamps) return job.residual == Residual::None ? 0 : kResidualBefore;
  return (job.residual == Residual::Before) * kResidualBefore | leaks * kLeaks | clamps * kClamps |
         (job.residual == Residual::After) * kResidualAfter;
}

/// Lists the rows of as many frames as have `most` or fewer. Only if time is outermost do fewer frames have the first
/// of them.
[[clang::minsize]] void listRows(TiledProduct& job, int32_t most) {
  int64_t inner = 1;
  for (const Loop& loop : std::span(job.rows).subspan(1)) {
    inner *= loop.count;
    if (loop.perFrame || inner == 0 || inner > most) return;
  }
  const Loop& outer = job.rows[0];
  const int64_t room = most / inner - outer.count, frames = outer.perFrame ? room / outer.perFrame : INT32_MAX;
  if (room < 0 || frames < 1) return;
  job.listedFrames = static_cast<int32_t>(frames);
  job.rowCount = {static_cast<int32_t>(outer.count * inner), static_cast<int32_t>(outer.perFrame * inner)};
  job.listedRows.resize(job.rowCount.length(job.listedFrames));
  for (uint32_t row = 0; Offsets& at : job.listedRows) locate(job.rows, job.listedFrames, row++, at);
}

}  // namespace

[[clang::minsize]] TiledProduct::TiledProduct(Product product)
    : Product(std::move(product)),
      tileTaps(mode == Sparse ? 1 : static_cast<int32_t>(taps.size())),
      tileRun((packed || tapStride == kTapBytes) && run > 2 ? run : 0),
      finish(finishOf(*this)),
      banded(mode != Sparse && packed && packed->density < 1) {
  if (packed) tapStride = kTapBytes;
  strips = stripsOf(*this);
  const bool isOneMatrix = batches.size() == 1 && batches[0].count == 1 && batches[0].perFrame == 0;
  general = multiplyInChunks;
  if (mode == Sparse) general = multiplySparsely;
  if (mode == Sparse || !isOneMatrix) return;
  const Thin* thin = findThin(*this);
  if (thin) general = thin->multiply;
  // Tiles may stand in for a thin product only if it adds in their order.
  if (!thin || thin->run == 1) listRows(*this, thin ? kLeastThinRows - 1 : kChunkRows);
}

void multiply(const TiledProduct& job, const Pointers& pointers, int32_t frames) {
  if (frames > job.listedFrames) return job.general(job, pointers, frames);
  coverRows(job, pointers, job.listedRows.data(), job.listedRows.data() + job.rowCount.length(frames));
}

}  // namespace pulsify::kernels
