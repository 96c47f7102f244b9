// A dense, row-major array. Copies share the elements.
#pragma once

#include "engine/base/bytes.h"
#include "engine/base/integers.h"
#include "engine/base/type.h"

namespace pulsify {

/// The bytes that such a tensor takes. Throws for a negative dim, and Code::Limit past limits::kBytes.
int64_t bytesOf(Type type, const Ints& shape);

class Tensor {
 public:
  Tensor() = default;
  /// Zeros.
  Tensor(Type type, Ints shape);
  /// Over `bytes`, which must be at least as long as the shape needs.
  Tensor(Type type, Ints shape, Bytes bytes);

  static Tensor ofReals(Type type, Ints shape, std::span<const double> values);
  static Tensor ofIntegers(Type type, Ints shape, std::span<const int64_t> values);
  static Tensor filled(Type type, Ints shape, double value);
  static Tensor scalar(Type type, double value) { return filled(type, {}, value); }

  Type type() const { return type_; }
  const Ints& shape() const { return shape_; }
  int rank() const { return sizeOf(shape_); }
  int size() const { return size_; }
  std::span<std::byte> bytes() const { return {bytes_.data(), static_cast<size_t>(size_) * bytesOf(type_)}; }

  /// The elements, for the T that `type()` names.
  template <class T>
  std::span<T> as() const {
    return {reinterpret_cast<T*>(bytes_.data()), static_cast<size_t>(size_)};
  }

  /// Elements of any type, converted.
  double real(int index) const { return loadReal(type_, at(index)); }
  int64_t integer(int index) const { return loadInteger(type_, at(index)); }
  void setReal(int index, double value) const { storeReal(type_, at(index), value); }
  void setInteger(int index, int64_t value) const { storeInteger(type_, at(index), value); }
  std::vector<double> reals() const;
  Ints integers() const;

  Tensor reshaped(Ints shape) const { return {type_, std::move(shape), bytes_}; }
  Tensor clone() const { return {type_, shape_, Bytes::copyOf(bytes())}; }
  /// The same type, shape and bits.
  bool operator==(const Tensor& other) const;

 private:
  std::byte* at(int index) const { return bytes_.data() + static_cast<ptrdiff_t>(index) * bytesOf(type_); }

  Type type_ = Type::Float32;
  Ints shape_;
  int size_ = 0;
  Bytes bytes_;
};

}  // namespace pulsify
