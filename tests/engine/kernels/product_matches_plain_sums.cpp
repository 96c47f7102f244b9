#include <algorithm>

#include "engine/kernels/tiled.h"
#include "tests/engine/kernels/support.h"

namespace pulsify::kernels::testing {
namespace {

using enum ProductMode;

/// An odd number of sixteenths. Sums of products of these are exact in Float32, in any order.
float coarse(double x) { return static_cast<float>(2 * std::floor(8 * x) + 1) / 16; }

std::vector<float> coarseValues(int count) {
  std::vector<float> values = randomValues(count);
  std::ranges::transform(values, values.begin(), coarse);
  return values;
}

struct Case {
  ProductMode mode;
  int rows, columns, taps;
  int frames = 1, matrices = 1, run = 1, gap = 1, lanes = 4;
  bool packed = true, activated = false, clamped = false, banded = false, inPlace = false;
  double zeroBelow = -1;
  Residual residual = Residual::None;
};

/// One product, whose operands have gaps between their rows and whose runs of taps go backward.
class Tester {
 public:
  explicit Tester(const Case& shape) : shape_(shape), width_(shape.columns * (shape.mode == Dot ? 4 : 1)) {
    const int read = splats() ? shape.run : shape.mode == Dot ? shape.lanes : width_, runs = shape.taps / shape.run;
    const int resultRow = 4 * (shape.columns + shape.gap), aRow = 4 * (read + 1) * runs, rows = shape.rows;
    const Place rowStrides{resultRow, aRow, 0, resultRow};
    const auto times = [&](int n) { return Place{n * resultRow, n * aRow, 0, n * resultRow}; };
    job_ = {.mode = shape.mode,
            .batches = {{shape.matrices, 0, times((rows + 1) * shape.frames)}},
            .rows = {{0, 1, times(rows + 1)}, {rows, 0, rowStrides}},
            .columns = shape.columns,
            .run = shape.run,
            .lanes = shape.lanes,
            .residual = shape.residual};
    for (int k = 0; k < shape.taps; k++)
      job_.taps.push_back(4 * ((read + 1) * (runs - 1 - k / shape.run) + k % shape.run));
    elements_ = joined(joined(job_.batches, job_.rows), {{shape.columns, 0, {4, 0, 0, 4}}});
    reads_ = joined(joined(job_.batches, job_.rows), {{runs, 0, {0, 4 * (read + 1)}}, {read, 0, {0, 4}}});
    makeWeights();
  }

  double error() {
    Buffer a = filledFor(reads_, shape_.frames, 1), residual = filledFor(elements_, shape_.frames, 3);
    visit(reads_, shape_.frames,
          [&](Place at) { a.set(at[1], a.get(at[1]) < shape_.zeroBelow ? 0 : coarse(a.get(at[1]))); });
    visit(elements_, shape_.frames, [&](Place at) { residual.set(at[3], coarse(residual.get(at[3]))); });
    Buffer result = shape_.inPlace ? residual : bufferFor(elements_, shape_.frames, 0), expected = result;
    for (int matrix = 0; matrix < shape_.matrices; matrix++) {
      const Place strides = job_.batches[0].strides;
      const auto row = [&](Place at) {
        for (int j = 0; j < shape_.columns; j++) {
          expected.set(at[0] + 4 * j,
                       finish(sum(a, at[1], matrix, j), residual.get(at[3] + 4 * j), matrix * shape_.columns + j));
        }
      };
      visit(job_.rows, shape_.frames, row, {matrix * strides[0], matrix * strides[1], 0, matrix * strides[3]});
    }
    Buffer b(4 * static_cast<int>(values_.size()));
    std::memcpy(b.data(), values_.data(), 4 * values_.size());
    std::byte* weights = job_.packed ? job_.packed->bytes.data() : b.data();
    multiply(TiledProduct(job_), {result.data(), a.data(), weights, (shape_.inPlace ? result : residual).data()},
             shape_.frames);
    return result.errorFrom(expected);
  }

  double density() const { return job_.packed->density; }

 private:
  bool splats() const { return shape_.mode == Matrix || shape_.mode == Sparse; }

  void makeWeights() {
    values_ = coarseValues(shape_.matrices * shape_.taps * width_);
    for (int i = 0; shape_.banded && i < static_cast<int>(values_.size()); i++) {
      const int tap = i / width_ % shape_.taps, column = i % width_;
      if (std::abs(tap - column) > 2) values_[i] = i % 2 ? 0 : 1e-40f;
    }
    if (shape_.activated || shape_.clamped) job_.low = -.25f, job_.high = .75f;
    job_.tapStride = 4 * width_;
    job_.batches[0].strides[2] = 4 * width_ * shape_.taps;
    if (!shape_.packed) return;
    bias_ = coarseValues(shape_.matrices * shape_.columns);
    if (shape_.activated) slope_ = coarseValues(shape_.matrices * shape_.columns);
    const int depth = shape_.mode == Dot ? 4 * shape_.taps : shape_.taps;
    job_.packed = packWeights(shape_.mode, {shape_.matrices, depth, shape_.columns, values_, bias_, slope_});
    job_.batches[0].strides[2] = job_.packed->matrixBytes;
  }

  double sum(const Buffer& a, int row, int matrix, int column) const {
    double total = 0;
    for (int k = 0; k < shape_.taps; k++) {
      const float* b = &values_[(matrix * shape_.taps + k) * width_];
      if (shape_.mode != Dot) total += a.get(row + job_.taps[k] + (splats() ? 0 : 4 * column)) * b[column];
      for (int i = 0; shape_.mode == Dot && i < shape_.lanes; i++)
        total += a.get(row + job_.taps[k] + 4 * i) * b[4 * column + i];
    }
    return total;
  }

  double finish(double x, double residual, int channel) const {
    if (!bias_.empty()) x += bias_[channel];
    if (shape_.residual == Residual::Before) x += residual;
    if (!slope_.empty() && x < 0) x *= slope_[channel];
    return std::clamp<double>(x, job_.low, job_.high) + (shape_.residual == Residual::After ? residual : 0);
  }

  Case shape_;
  int width_;
  Product job_;
  Nest elements_, reads_;
  std::vector<float> values_, bias_, slope_;
};

void check(const Case& shape) {
  INFO("mode ", static_cast<int>(shape.mode), ", rows ", shape.rows, ", columns ", shape.columns, ", taps ",
       shape.taps);
  CHECK(Tester(shape).error() < 1e-38);  // All that may be missing is the subnormal weights.
}

/// Calls `body` for each mode, with every remainder of rows and columns that a tile can meet.
void sweep(const std::function<void(Case)>& body) {
  for (const int rows : {1, 2, 3, 4, 5, 6, 7, 9, 12, 31}) {
    for (const int columns : {1, 2, 3, 4})
      for (const int lanes : {2, 3, 4})
        body({.mode = Dot, .rows = rows, .columns = columns, .taps = 5, .lanes = lanes});
    for (const int columns : {1, 2, 3, 4, 5, 8, 11, 12, 15, 16, 20, 22, 27, 29, 32, 33, 61, 70, 91}) {
      for (const ProductMode mode : {Matrix, Depthwise}) body({mode, rows, columns, 5});
    }
  }
}

TEST_CASE("a product is right at every remainder and depth, packed or not") {
  sweep([](Case shape) {
    for (const int taps : {1, 2, 3, 8, 17}) {
      for (const bool packed : {true, false}) {
        shape.taps = taps, shape.packed = packed;
        if (packed || shape.mode != Dot || shape.columns == 1) check(shape);
      }
    }
  });
  for (const ProductMode mode : {Matrix, Depthwise, Dot}) check({mode, 5, mode == Dot ? 1 : 35, 1000});
}

TEST_CASE("a product is right where its taps come in runs of any length, banded or not") {
  sweep([](Case shape) {
    if (shape.mode != Matrix) return;
    for (const int run : {2, 3, 4, 5, 7, 8, 10, 41}) {
      for (const int runs : {1, 3}) {
        shape.run = run, shape.taps = run * runs;
        for (const bool banded : {false, true}) shape.banded = banded, check(shape);
      }
    }
  });
}

TEST_CASE("a product applies slope, clamp and residual in order, in place too") {
  sweep([](Case shape) {
    for (const Residual residual : {Residual::None, Residual::Before, Residual::After}) {
      shape.residual = residual, shape.matrices = 2;
      shape.packed = shape.columns != 11 && shape.columns != 32, shape.inPlace = !shape.packed && shape.rows % 2;
      for (const bool activated : {true, false}) shape.activated = activated, check(shape);
    }
  });
}

TEST_CASE("a thin product applies slope, clamp and residual in order") {
  for (const Residual residual : {Residual::None, Residual::Before, Residual::After}) {
    for (const auto [taps, run] :
         {std::pair{1, 1}, {2, 1}, {3, 1}, {4, 1}, {6, 2}, {6, 3}, {6, 6}, {8, 4}, {9, 3}, {9, 9}, {12, 4}, {12, 3}}) {
      for (const int columns : {1, 2, 3, 4, 13}) {
        for (const int activation : {0, 1, 2})
          check({.mode = Matrix,
                 .rows = 13,
                 .columns = columns,
                 .taps = taps,
                 .frames = 2,
                 .run = run,
                 .gap = 0,
                 .activated = activation == 2,
                 .clamped = activation == 1,
                 .residual = residual});
      }
    }
  }
}

TEST_CASE("a thin product writes nothing past its rows, or between them") {
  for (const int columns : {1, 2, 3, 4, 5, 6, 7, 8, 9, 18, 31, 32}) {
    for (const int rows : {11, 12, 128, 129, 130, 259}) {
      Case shape{Matrix, rows, columns, 2, 2};
      shape.residual = Residual::Before;
      for (const int gap : {0, 1}) shape.gap = gap, check(shape);
    }
  }
}

TEST_CASE("a product's tiles cross frames and chunks") {
  for (const ProductMode mode : {Matrix, Depthwise, Dot}) {
    for (const int rows : {1, 3, 33, 64, 65, 128}) {
      for (const int frames : {1, 2, 7}) check({mode, rows, mode == Dot ? 1 : 13, 3, frames, 3});
    }
  }
}

TEST_CASE("a sparse product is right whether none, half or all of a row is zero") {
  for (const int columns : {1, 7, 16, 64, 93, 257}) {
    for (const int run : {1, 5, 16, 63, 64, 65, 200}) {
      for (const double zeroBelow : {-1., 0., 1.}) {
        Case shape{Sparse, 3, columns, 2 * run, 2, 2, run};
        shape.zeroBelow = zeroBelow, shape.activated = run % 2;
        for (const Residual residual : {Residual::None, Residual::Before, Residual::After})
          shape.residual = residual, check(shape);
      }
    }
  }
  check({.mode = Sparse, .rows = 1, .columns = kMostSparse, .taps = 7, .run = 7});
  check({.mode = Sparse, .rows = 1, .columns = 5, .taps = kMostSparse, .run = kMostSparse});
}

TEST_CASE("a product skips the zero and subnormal weights outside a band") {
  sweep([](Case shape) {
    shape.taps = 40, shape.banded = true;
    check(shape);
  });
  CHECK(Tester({.mode = Matrix, .rows = 1, .columns = 64, .taps = 64, .banded = true}).density() ==
        (8 * 12 - 4) / (8 * 64.));
  CHECK(Tester({Matrix, 1, 13, 64}).density() == 1);
}

}  // namespace
}  // namespace pulsify::kernels::testing
