#include "engine/import/onnx/stored.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "engine/base/error.h"
#include "engine/base/limits.h"
#include "engine/import/protobuf.h"

namespace pulsify::onnx {
namespace {

/// How a type's bits are laid out.
struct Format {
  /// What a float does with the patterns that IEEE 754 gives to infinity, NaN and -0.
  enum Specials : uint8_t { Ieee, TopIsNan, MinusZeroIsNan, AllFinite };

  uint8_t bits = 0;  ///< 0 for a type that the engine lacks.
  Type computed = Type::Float32;
  uint8_t mantissa = 0, bias = 0;  ///< For the floats that are smaller than Float32.
  Specials specials = Ieee;
};

/// By DataType.
constexpr Format kFormats[] = {
    {},
    {32, Type::Float32},
    {8, Type::Uint8},
    {8, Type::Int8},
    {16, Type::Uint16},
    {16, Type::Int16},
    {32, Type::Int32},
    {64, Type::Int64},
    {},
    {8, Type::Bool},
    {16, Type::Float32, 10, 15},
    {64, Type::Float64},
    {32, Type::Uint32},
    {64, Type::Uint64},
    {},
    {},
    {16, Type::Float32, 7, 127},
    {8, Type::Float32, 3, 7, Format::TopIsNan},
    {8, Type::Float32, 3, 8, Format::MinusZeroIsNan},
    {8, Type::Float32, 2, 15},
    {8, Type::Float32, 2, 16, Format::MinusZeroIsNan},
    {4, Type::Uint8},
    {4, Type::Int8},
    {4, Type::Float32, 1, 1, Format::AllFinite},
    {},
    {2, Type::Uint8},
    {2, Type::Int8},
};

Format formatOf(DataType type) {
  const auto index = static_cast<size_t>(type);
  return index < std::size(kFormats) ? kFormats[index] : Format{};
}

double smallFloat(const Format& format, uint32_t bits) {
  const uint32_t sign = 1U << (format.bits - 1), unit = 1U << format.mantissa, magnitude = bits & (sign - 1);
  const uint32_t fraction = magnitude % unit;
  const int exponent = magnitude / unit;
  if (format.specials == Format::TopIsNan && magnitude == sign - 1) return NAN;
  if (format.specials == Format::MinusZeroIsNan && bits == sign) return NAN;
  double value = std::ldexp(exponent ? unit + fraction : 2 * fraction, exponent - format.bias - format.mantissa);
  if (format.specials == Format::Ieee && magnitude >= sign - unit) value = fraction ? NAN : INFINITY;
  return bits & sign ? -value : value;
}

/// Elements whose bits are not those of their computed type.
void widen(const Format& format, std::string_view bytes, const Tensor& into) {
  for (int i = 0; i < into.size(); i++) {
    const int64_t at = int64_t{i} * format.bits;
    uint32_t bits = static_cast<uint8_t>(bytes[at / 8]);
    if (format.bits == 16) bits |= static_cast<uint8_t>(bytes[at / 8 + 1]) << 8;
    bits = (bits >> at % 8) & ((1U << format.bits) - 1);
    const int top = 1 << (format.bits - 1);
    if (format.bias) into.as<float>()[i] = smallFloat(format, bits);
    else into.setInteger(i, format.computed == Type::Int8 ? static_cast<int>(bits ^ top) - top : int64_t{bits});
  }
}

int64_t byteCount(std::string_view digits) {
  int64_t count = -1;
  std::from_chars(digits.data(), digits.data() + digits.size(), count);
  check(count >= 0, Code::InvalidModel, "'{}' is no offset or length of external data", digits);
  return count;
}

}  // namespace

std::optional<Type> exactType(DataType type) {
  if (type == DataType::FLOAT16) return Type::Float16;
  const Format format = formatOf(type);
  if (format.bits != 8 * bytesOf(format.computed)) return {};
  return format.computed;
}

Type computedType(DataType type) {
  check(type > DataType::UNDEFINED, Code::InvalidModel, "a tensor has no element type");
  check(type != DataType::STRING, Code::Unsupported, "strings are not supported; handle text outside the model");
  check(formatOf(type).bits, Code::Unsupported, "ONNX's element type {} is not supported", static_cast<int>(type));
  return formatOf(type).computed;
}

std::pair<double, double> rangeOf(DataType type) {
  const Format format = formatOf(type);
  if (format.bias) {
    uint32_t bits = (1U << (format.bits - 1)) - 1;
    while (!std::isfinite(smallFloat(format, bits))) bits--;
    return {-smallFloat(format, bits), smallFloat(format, bits)};
  }
  const double count = std::ldexp(1, format.bits), least = isUnsigned(computedType(type)) ? 0 : -count / 2;
  return {least, least + count - 1};
}

void roundTo(DataType type, bool saturate, std::span<float> values) {
  const Format format = formatOf(type);
  const double most = rangeOf(type).second;
  const bool clamps = format.specials == Format::AllFinite || (saturate && format.bits == 8);
  const double overflow = clamps ? most : format.specials == Format::Ieee ? INFINITY : NAN;
  for (float& value : values) {
    int exponent = 0;
    if (std::isfinite(value)) std::frexp(value, &exponent);
    const double step = std::ldexp(1, std::max(exponent - 1, 1 - format.bias) - format.mantissa);
    const double nearest = std::nearbyint(value / step) * step;
    value = std::abs(nearest) > most ? std::copysign(overflow, nearest) : nearest;
  }
}

std::pair<std::string_view, std::string_view> readEntry(std::string_view message) {
  std::pair<std::string_view, std::string_view> entry;
  for (Message<StringStringEntryProto> field(message); field.next();) {
    if (field.tag() == StringStringEntryProto::key) entry.first = field.bytes();
    if (field.tag() == StringStringEntryProto::value) entry.second = field.bytes();
  }
  return entry;
}

StoredTensor::StoredTensor(std::string_view message, bool sparse) {
  if (sparse) readSparse(message);
  else readDense(message);
  check(sizeOf(shape_) <= limits::kRank, Code::Limit, "tensor '{}' has more than {} axes", name, limits::kRank);
  for (const int64_t dim : shape_) check(dim >= 0, Code::InvalidModel, "tensor '{}' has dims {}", name, shape_);
  if (!sparse && location.empty() && formatOf(type).bits) checkSize(listed_.empty() ? raw_ : listed_);
}

void StoredTensor::readDense(std::string_view message) {
  using Tag = TensorProto;
  Ints integers;
  bool isExternal = false;
  for (Message<Tag> field(message); field.next();) {
    switch (field.tag()) {
      case Tag::dims: field.appendIntegers(shape_); break;
      case Tag::data_type: type = static_cast<DataType>(field.integer()); break;
      case Tag::name: name = field.bytes(); break;
      case Tag::raw_data: raw_ = field.bytes(); break;
      case Tag::float_data: listed_ += field.fixed(sizeof(float)); break;
      case Tag::double_data: listed_ += field.fixed(sizeof(double)); break;
      case Tag::int32_data:
      case Tag::int64_data:
      case Tag::uint64_data: field.appendIntegers(integers); break;
      case Tag::data_location: isExternal = field.integer(); break;
      case Tag::external_data: {
        const auto [key, value] = readEntry(field.bytes());
        if (key == "location") location = value;
        if (key == "offset") offset_ = byteCount(value);
        if (key == "length") length_ = byteCount(value);
        break;
      }
      default: break;
    }
  }
  if (!isExternal) location = {};
  // Each holds the bits of one element, or a byte of smaller ones.
  const size_t width = ceilDiv(formatOf(type).bits, 8);
  for (const int64_t& integer : integers) listed_.append(reinterpret_cast<const char*>(&integer), width);
}

void StoredTensor::readSparse(std::string_view message) {
  using Tag = SparseTensorProto;
  for (Message<Tag> field(message); field.next();) {
    if (field.tag() == Tag::values) values_ = std::make_unique<StoredTensor>(field.bytes(), false);
    if (field.tag() == Tag::indices) indices_ = std::make_unique<StoredTensor>(field.bytes(), false);
    if (field.tag() == Tag::dims) field.appendIntegers(shape_);
  }
  check(values_ && indices_, Code::InvalidModel, "a sparse tensor lacks its values or its indices");
  check(values_->location.empty() && indices_->location.empty(), Code::Unsupported,
        "sparse tensor '{}' is stored in another file; save it in the model's own", values_->name);
  name = values_->name;
  type = values_->type;
}

int64_t StoredTensor::storedBytes() const { return ceilDiv(checkedMultiply(product(shape_), formatOf(type).bits), 8); }

void StoredTensor::checkSize(std::string_view bytes) const {
  check(storedBytes() == static_cast<int64_t>(bytes.size()), Code::InvalidModel,
        "tensor '{}' has {} bytes of data, but its dims {} need {}", name, bytes.size(), shape_, storedBytes());
}

std::string_view StoredTensor::externalBytes(const ExternalFiles& files) const {
  const std::optional<Bytes>& file = files.at(std::string(location));
  check(file.has_value(), Code::Io, "the weights are in '{}', which was not given; pass it in `externalData`",
        location);
  const int64_t size = file->size(), length = length_ > 0 ? length_ : storedBytes();
  check(offset_ <= size && length <= size - offset_, Code::InvalidModel,
        "'{}' has {} bytes, but tensor '{}' takes {} from byte {} on; it is cut off, or it belongs to another model",
        location, size, name, length, offset_);
  return {reinterpret_cast<const char*>(file->data()) + offset_, static_cast<size_t>(length)};
}

Tensor StoredTensor::decoded(const ExternalFiles& files) const {
  const Type computed = computedType(type);
  const std::string_view bytes = !location.empty() ? externalBytes(files) : listed_.empty() ? raw_ : listed_;
  checkSize(bytes);
  Tensor result(computed, shape_);
  if (exactType(type) != computed || computed == Type::Bool) widen(formatOf(type), bytes, result);
  else if (!bytes.empty()) std::memcpy(result.bytes().data(), bytes.data(), bytes.size());
  return result;
}

Tensor StoredTensor::scattered(const ExternalFiles& files) const {
  const Tensor values = values_->decoded(files), indices = indices_->decoded(files);
  Tensor result(values.type(), shape_);
  const int depth = indices.rank() == 2 ? sizeOf(shape_) : 1, width = bytesOf(values.type());
  check(indices.size() == int64_t{values.size()} * depth, Code::InvalidModel,
        "sparse tensor '{}' has indices of dims {} for {} values", name, indices.shape(), values.size());
  for (int i = 0; i < values.size(); i++) {
    int64_t offset = 0;
    for (int axis = 0; axis < depth; axis++) {
      const int64_t index = indices.integer(i * depth + axis), size = depth == 1 ? result.size() : shape_[axis];
      check(index >= 0 && index < size && result.size() > 0, Code::InvalidModel,
            "sparse tensor '{}' has an index of {}", name, index);
      offset = offset * size + index;
    }
    std::memcpy(&result.bytes()[offset * width], &values.bytes()[i * width], width);
  }
  return result;
}

const Tensor& StoredTensor::value(const ExternalFiles& files) const {
  if (!value_) value_ = values_ ? scattered(files) : decoded(files);
  return *value_;
}

}  // namespace pulsify::onnx
