#include <algorithm>

#include "engine/kernels/rows.h"
#include "tests/engine/kernels/support.h"

namespace pulsify::kernels::testing {
namespace {

using Row = std::vector<double>;

constexpr int kFrames = 2;

/// Rows with gaps between them, in counts that leave every remainder of a chunk and of a vector.
void sweep(const std::function<void(const Rows&)>& body) {
  for (const int rows : {1, 3, 4, 9}) {
    for (const int columns : {1, 2, 3, 4, 5, 7, 8, 9, 17, 531}) {
      INFO("rows ", rows, ", columns ", columns);
      const int to = 4 * (columns + 1), from = 4 * (columns + 2);
      body({{{0, 1, {(rows + 1) * to, rows * from}}, {rows, 0, {to, from}}}, columns});
    }
  }
}

Nest elementsOf(const Rows& rows) { return joined(rows.nest, {{rows.columns, 0, {4, 4, 4, 4}}}); }

Buffer expectedOf(const Rows& rows, const Buffer& operand, const std::function<Row(Row)>& formula) {
  Buffer expected = bufferFor(elementsOf(rows), kFrames, 0);
  visit(rows.nest, kFrames, [&](Place at) {
    Row row(rows.columns);
    for (int i = 0; i < rows.columns; i++) row[i] = operand.get(at[1] + 4 * i);
    row = formula(row);
    for (int i = 0; i < rows.columns; i++) expected.set(at[0] + 4 * i, row[i]);
  });
  return expected;
}

double meanOf(const Row& row, const std::function<double(double)>& term) {
  double sum = 0;
  for (const double x : row) sum += term(x);
  return sum / static_cast<double>(row.size());
}

double softmaxError(const Rows& rows, Buffer operand) {
  Buffer result = bufferFor(elementsOf(rows), kFrames, 0);
  softmax(rows, {result.data(), operand.data()}, kFrames);
  return result.errorFrom(expectedOf(rows, operand, [&](Row row) {
    const double sum = meanOf(row, [](double x) { return std::exp(x); }) * rows.columns;
    // Where the sum is infinite, the specification's shift by the maximum leaves no result.
    for (double& x : row) x = std::isinf(sum) ? NAN : std::exp(x) / sum;
    return row;
  }));
}

TEST_CASE("a normalisation is right at every remainder, centred or not") {
  sweep([](const Rows& rows) {
    const Nest elements = elementsOf(rows);
    Buffer operand = filledFor(elements, kFrames, 1), result = bufferFor(elements, kFrames, 0);
    Buffer scale = filledFor(elements, kFrames, 2), bias = filledFor(elements, kFrames, 3);
    for (const bool centres : {true, false}) {
      normalize({rows, .01f, centres}, {result.data(), operand.data(), scale.data(), bias.data()}, kFrames);
      const auto formula = [&](Row row) {
        const double mean = centres ? meanOf(row, std::identity{}) : 0;
        const double spread = std::sqrt(meanOf(row, [&](double x) { return (x - mean) * (x - mean); }) + .01f);
        for (int i = 0; i < rows.columns; i++) row[i] = (row[i] - mean) / spread * scale.get(4 * i) + bias.get(4 * i);
        return row;
      };
      CHECK(result.errorFrom(expectedOf(rows, operand, formula)) < 1e-6);
    }
  });
}

TEST_CASE("a softmax is right at every remainder, also where a power would overflow") {
  sweep([](const Rows& rows) {
    for (const double scale : {1, 200})
      CHECK(softmaxError(rows, filledFor(elementsOf(rows), kFrames, 1, Type::Float32, scale)) < 3e-7);
  });
}

TEST_CASE("a softmax gives 0 for a masked element, and NaN spoils only its own row") {
  sweep([](const Rows& rows) {
    for (const double special : {-INFINITY, INFINITY, NAN}) {
      Buffer operand = filledFor(elementsOf(rows), kFrames, 1);
      operand.set(4 * (rows.columns - 1), special);
      CHECK(softmaxError(rows, operand) < 3e-7);
    }
  });
}

}  // namespace
}  // namespace pulsify::kernels::testing
