// Matrix products and determinants.
#include <cmath>

#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {

Value gemm(const Operation& node, Value a, Value b, std::optional<Value> c) {
  if (node.flag("transA") && a.rank() > 1) a = moveAxis(a, -1, -2);
  b = transpose(b, node.flag("transB") ? Axes{1, 0} : Axes{0, 1});
  const auto scaled = [&](Value x, const char* name) { return node.real(name, 1) == 1 ? x : x * node.real(name); };
  const Value product = scaled(matMul(a, b), "alpha");
  return c && node.real("beta", 1) != 0 ? product + scaled(*c, "beta") : product;
}

namespace {

/// By Gaussian elimination with partial pivoting, which overwrites the matrix.
double determinantOf(double* matrix, int size) {
  const auto at = [&](int row, int column) -> double& { return matrix[row * size + column]; };
  double result = 1;
  for (int k = 0; k < size && result != 0; k++) {
    int pivot = k;
    for (int row = k + 1; row < size; row++) {
      if (std::abs(at(row, k)) > std::abs(at(pivot, k))) pivot = row;
    }
    for (int column = k; column < size; column++) std::swap(at(k, column), at(pivot, column));
    result *= pivot == k ? at(k, k) : -at(k, k);
    for (int row = k + 1; row < size; row++) {
      const double factor = at(row, k) / at(k, k);
      for (int column = k; column < size; column++) at(row, column) -= factor * at(k, column);
    }
  }
  return result;
}

Value determinant(Operation& node) {
  const Value x = node[0];
  const int64_t size = x.extent(-1);
  check(x.extent(-2) == size, Code::InvalidInput, "it needs square matrices, not dims {}", x.dims());
  const auto compute = [size](std::span<const Tensor> in, std::span<const Tensor> out) {
    std::vector<double> elements = in[0].reals();
    for (int i = 0; i < out[0].size(); i++) out[0].setReal(i, determinantOf(elements.data() + i * size * size, size));
  };
  return call({{{x.type(), Dims(x.dims().begin(), x.dims().end() - 2)}}, x.rank() - 2, compute}, {x})[0];
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"Det", determinant, BesideTime},
    {"Einsum", [](Operation& node) { return einsum(node.string("equation"), node.operands()); }, BesideTime},
    {"Gemm", [](Operation& node) { return gemm(node, node[0], node[1], node.optional(2)); }, BesideTime},
    {"MatMul", [](Operation& node) { return matMul(node[0], node[1]); }, BesideTime},
};

}  // namespace

Operators linearOperators() { return kOperators; }

}  // namespace pulsify::onnx
