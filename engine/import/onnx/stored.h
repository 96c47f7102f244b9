// Tensors as an ONNX file stores them, and the types that the engine computes them in.
#pragma once

#include <map>
#include <optional>

#include "engine/base/tensor.h"
#include "engine/import/onnx/schema.h"

namespace pulsify::onnx {

using DataType = TensorProto_DataType;
using ExternalFiles = std::map<std::string, std::optional<Bytes>>;

/// The engine's type with the same bits, if it has one.
std::optional<Type> exactType(DataType type);
/// The type that holds such values inside a graph: Float32 for every smaller float, and a byte for 2 and 4 bits.
/// Throws Code::Unsupported for strings and complex numbers.
Type computedType(DataType type);
/// The least and the greatest finite value.
std::pair<double, double> rangeOf(DataType type);
/// Rounds to a float type that has fewer bits than Float32. A value that is too large becomes the greatest if
/// `saturate`, and otherwise infinity, or NaN where the type has none.
void roundTo(DataType type, bool saturate, std::span<float> values);

/// The key and the value of a StringStringEntryProto.
std::pair<std::string_view, std::string_view> readEntry(std::string_view message);

/// A TensorProto or a SparseTensorProto. Its elements are read when they are first needed, and then kept.
class StoredTensor {
 public:
  /// Checks that the dims agree with the data.
  StoredTensor(std::string_view message, bool sparse);

  /// In `computedType(type)`.
  const Tensor& value(const ExternalFiles& files) const;

  std::string_view name;
  DataType type = DataType::UNDEFINED;
  std::string_view location;  ///< The file that holds the elements, if the model's own does not.

 private:
  void readDense(std::string_view message);
  void readSparse(std::string_view message);
  int64_t storedBytes() const;
  void checkSize(std::string_view bytes) const;
  std::string_view externalBytes(const ExternalFiles& files) const;
  Tensor decoded(const ExternalFiles& files) const;
  Tensor scattered(const ExternalFiles& files) const;

  Ints shape_;
  std::string_view raw_;
  std::string listed_;  ///< Elements that came as a list of numbers, laid out as raw data would be.
  int64_t offset_ = 0, length_ = -1;
  std::unique_ptr<StoredTensor> values_, indices_;  ///< Of a sparse tensor.
  mutable std::optional<Tensor> value_;
};

}  // namespace pulsify::onnx
