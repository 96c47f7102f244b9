// Fourier transforms of any size in Float32.
#pragma once

#include <memory>

#include "engine/base/function.h"
#include "engine/kernels/nest.h"

namespace pulsify::kernels {

/// The tables for one transform of one size, which is 1 or more.
struct FftTables;
std::shared_ptr<const FftTables> prepareFft(Transform transform, int32_t size);
int64_t scratchBytesOf(const FftTables& tables);

/// Operand 0 = the transform of operand 1, for each row; operand 2 is scratch memory, aligned to 16 bytes. A row's
/// reals are contiguous, and so are its imaginary parts, which lie the given number of bytes away.
struct Transforming {
  std::shared_ptr<const FftTables> tables;
  Nest rows;
  int32_t resultImaginary, operandImaginary;
};

void transform(const Transforming& job, const Pointers& pointers, int32_t frames);

}  // namespace pulsify::kernels
