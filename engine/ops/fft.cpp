// Fourier transforms. Real and imaginary parts lie apart, which is also what the elementwise nodes around them want.
#include "engine/kernels/fft.h"

#include <cmath>

#include "engine/ops/rules.h"

namespace pulsify::rules {

Fact infer(const op::Fft& op, Operands in) {
  const Dims signal{op.size, op.transform <= Transform::InverseReal ? 1 : 2};
  const Dims spectrum{op.transform <= Transform::InverseReal ? op.size / 2 + 1 : op.size, 2};
  const bool inverse = op.transform == Transform::InverseReal;
  Fact fact = in[0];
  for (int i = 0; i < 2; i++) {
    Dim& dim = fact.dims[fact.rank() - 2 + i];
    check(dim.value() == (inverse ? spectrum : signal)[i], Code::InvalidInput,
          "a transform of size {} needs dims that end in {}, and has {}", op.size, inverse ? spectrum : signal,
          in[0].dims);
    dim = (inverse ? signal : spectrum)[i];
  }
  return fact;
}

void prepare(const op::Fft& op, Site site) {
  View operand = site.operand(0);
  const int along = operand.rank() - 2, parts = along + 1;
  Order rows = operand.order();
  std::erase_if(rows, [&](int axis) { return axis >= along; });
  const Order order = withInnermost(withInnermost(rows, parts), along);
  if (!operand.isContiguous(along)) operand = site.planner.arranged(operand, order);
  const View result = site.place(order);

  using Tables = std::shared_ptr<const kernels::FftTables>;
  const auto tables = site.planner.packed<Tables>({}, {static_cast<int>(op.transform), op.size}, [&] {
    return kernels::prepareFft(op.transform, static_cast<int32_t>(op.size));
  });
  const kernels::Transforming job{*tables, nestOver(rows, {result, operand}),
                                  static_cast<int32_t>(result.strides[parts]),
                                  static_cast<int32_t>(operand.strides[parts])};
  const View scratch = site.planner.scratch({Type::Uint8, {scratchBytesOf(*job.tables)}}, {0});
  site.planner
      .emit("fft", {result, operand, scratch}, [job](const Call& call) { transform(job, call.operands, call.frames); })
      .multiplies = static_cast<double>(volumeOf(result.dims).at(1)) * std::log2(static_cast<double>(op.size));
}

}  // namespace pulsify::rules
