#include <complex>
#include <numbers>

#include "engine/kernels/fft.h"
#include "tests/engine/kernels/support.h"

namespace pulsify::kernels::testing {
namespace {

using enum Transform;
using Points = std::vector<std::complex<double>>;

Points transformSlowly(Transform kind, int size, Points x) {
  const bool inverse = kind == InverseReal || kind == InverseComplex;
  for (int k = static_cast<int>(x.size()); k < size; k++) x.push_back(std::conj(x[size - k]));
  Points roots(size), result(size);
  for (int k = 0; k < size; k++)
    roots[k] = std::polar(inverse ? 1. / size : 1., (inverse ? 2 : -2) * std::numbers::pi * k / size);
  for (int k = 0; k < size; k++) {
    for (int n = 0; n < size; n++) result[k] += x[n] * roots[k * n % size];
  }
  return result;
}

/// Over two rows, scaled so that the results are of about unit size.
double errorOf(Transform kind, int size) {
  const int bins = size / 2 + 1, read = kind == InverseReal ? bins : size, written = kind == Real ? bins : size;
  const int imaginary = 4 * (size + 1);
  const Transforming job{prepareFft(kind, size), {{0, 1, {2 * imaginary, 2 * imaginary}}}, imaginary, imaginary};
  const double scale = std::pow(size, kind == Real || kind == Complex ? -.5 : .5);
  Buffer operand = filledFor(joined(job.rows, {{kind == Real ? 1 : 2, 0, {0, imaginary}}, {read, 0, {0, 4}}}), 2, 1,
                             Type::Float32, scale);
  Buffer result(4 * imaginary), expected = result, scratch(static_cast<int>(scratchBytesOf(*job.tables)) - kReadSlack);
  visit(job.rows, 2, [&](Place at) {
    Points x(read);
    for (int i = 0; i < read; i++)
      x[i] = {operand.get(at[1] + 4 * i), kind == Real ? 0 : operand.get(at[1] + imaginary + 4 * i)};
    const Points y = transformSlowly(kind, size, x);
    for (int i = 0; i < written; i++) {
      expected.set(at[0] + 4 * i, y[i].real());
      if (kind != InverseReal) expected.set(at[0] + imaginary + 4 * i, y[i].imag());
    }
  });
  transform(job, {result.data(), operand.data(), scratch.data()}, 2);
  return result.errorFrom(expected);
}

TEST_CASE("every transform matches its definition at smooth, odd and prime sizes") {
  std::vector<int> sizes = {100, 120, 127, 200, 256, 320, 400, 441, 480, 510, 512, 960, 1009, 1024};
  for (int size = 1; size <= 66; size++) sizes.push_back(size);
  for (const int size : sizes) {
    for (const Transform kind : {Real, InverseReal, Complex, InverseComplex}) {
      INFO("kind ", static_cast<int>(kind), ", size ", size);
      CHECK(errorOf(kind, size) < 1e-6);
    }
  }
}

TEST_CASE("a long transform of prime size turns an impulse into its rotation") {
  constexpr int kSize = 100'003, kDelay = 77'777;
  const Transforming job{prepareFft(Complex, kSize), {{}}, 4 * kSize, 4 * kSize};
  Buffer operand(8 * kSize), result(8 * kSize), expected(8 * kSize),
      scratch(static_cast<int>(scratchBytesOf(*job.tables)));
  for (int k = 0; k < kSize; k++) {
    const auto rotation = std::polar(1., -2 * std::numbers::pi * k * kDelay / kSize);
    operand.set(4 * k, k == kDelay), operand.set(4 * (kSize + k), 0);
    expected.set(4 * k, rotation.real()), expected.set(4 * (kSize + k), rotation.imag());
  }
  transform(job, {result.data(), operand.data(), scratch.data()}, 0);
  CHECK(result.errorFrom(expected) < 2e-6);
}

}  // namespace
}  // namespace pulsify::kernels::testing
