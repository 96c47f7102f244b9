#include "engine/base/tensor.h"

#include <algorithm>
#include <cstring>

#include "engine/base/error.h"
#include "engine/base/limits.h"

namespace pulsify {

int64_t bytesOf(Type type, const Ints& shape) {
  // An empty tensor is held to the limit too, as if its zeros were ones, so that its strides fit.
  double bytes = bytesOf(type);
  for (const int64_t dim : shape) {
    check(dim >= 0, Code::InvalidModel, "the shape {} has a negative dim", shape);
    bytes *= static_cast<double>(std::max<int64_t>(dim, 1));
  }
  check(bytes <= limits::kBytes, Code::Limit, "a {} tensor of shape {} is past the limit of {} bytes", type, shape,
        limits::kBytes);
  return product(shape) * bytesOf(type);
}

Tensor::Tensor(Type type, Ints shape) : type_(type), shape_(std::move(shape)), bytes_(bytesOf(type, shape_)) {
  size_ = sizeOf(bytes_) / bytesOf(type);
}

Tensor::Tensor(Type type, Ints shape, Bytes bytes) : type_(type), shape_(std::move(shape)), bytes_(std::move(bytes)) {
  const int64_t needed = bytesOf(type, shape_);
  check(needed <= static_cast<int64_t>(bytes_.size()), Code::InvalidModel,
        "a {} tensor of shape {} needs {} bytes and has {}", type, shape_, needed, bytes_.size());
  size_ = static_cast<int>(needed / bytesOf(type));
}

Tensor Tensor::ofReals(Type type, Ints shape, std::span<const double> values) {
  Tensor tensor(type, std::move(shape));
  invariant(tensor.size() == sizeOf(values), "a tensor gets one value an element");
  for (int i = 0; i < tensor.size(); i++) tensor.setReal(i, values[i]);
  return tensor;
}

Tensor Tensor::ofIntegers(Type type, Ints shape, std::span<const int64_t> values) {
  Tensor tensor(type, std::move(shape));
  invariant(tensor.size() == sizeOf(values), "a tensor gets one value an element");
  for (int i = 0; i < tensor.size(); i++) tensor.setInteger(i, values[i]);
  return tensor;
}

Tensor Tensor::filled(Type type, Ints shape, double value) {
  Tensor tensor(type, std::move(shape));
  if (tensor.size() == 0) return tensor;
  tensor.setReal(0, value);
  repeatInto(tensor.bytes(), tensor.bytes().first(bytesOf(type)));
  return tensor;
}

std::vector<double> Tensor::reals() const {
  std::vector<double> values(size_);
  for (int i = 0; i < size_; i++) values[i] = real(i);
  return values;
}

Ints Tensor::integers() const {
  Ints values(size_);
  for (int i = 0; i < size_; i++) values[i] = integer(i);
  return values;
}

bool Tensor::operator==(const Tensor& other) const {
  if (type_ != other.type_ || shape_ != other.shape_) return false;
  return size_ == 0 || bytes_.data() == other.bytes_.data() ||
         std::memcmp(bytes_.data(), other.bytes_.data(), bytes().size()) == 0;
}

}  // namespace pulsify
