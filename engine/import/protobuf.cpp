#include "engine/import/protobuf.h"

#include <cstring>

#include "engine/base/error.h"

namespace pulsify {
namespace {

void expect(bool holds) {
  check(holds, Code::InvalidModel, "the model file is damaged or cut off; export or download it again");
}

}  // namespace
}  // namespace pulsify

#define protozero_assert(holds) pulsify::expect(holds)
#include <protozero/pbf_reader.hpp>

namespace pulsify {

using WireType = protozero::pbf_wire_type;

bool Fields::next() try {
  protozero::pbf_reader reader(rest_.data(), rest_.size());
  if (!reader.next()) return false;
  number_ = reader.tag();
  wireType_ = static_cast<uint32_t>(reader.wire_type());
  const size_t left = reader.length();
  if (reader.has_wire_type(WireType::varint)) {
    integer_ = reader.get_int64();
  } else if (isBytes()) {
    const protozero::data_view view = reader.get_view();
    expect(view.size() <= left);  // protozero's own check wraps around where pointers have 32 bits
    payload_ = {view.data(), view.size()};
  } else {
    reader.skip();
    payload_ = rest_.substr(rest_.size() - left, left - reader.length());
  }
  rest_.remove_prefix(rest_.size() - reader.length());
  return true;
} catch (const protozero::exception&) {
  expect(false);
  return false;
}

bool Fields::isBytes() const { return static_cast<WireType>(wireType_) == WireType::length_delimited; }

int64_t Fields::integer() const {
  expect(static_cast<WireType>(wireType_) == WireType::varint);
  return integer_;
}

float Fields::real() const {
  expect(static_cast<WireType>(wireType_) == WireType::fixed32);
  float value;
  std::memcpy(&value, payload_.data(), sizeof value);
  return value;
}

std::string_view Fields::bytes() const {
  expect(isBytes());
  return payload_;
}

void Fields::appendIntegers(Ints& list) const try {
  if (!isBytes()) return list.push_back(integer());
  const char* end = payload_.data() + payload_.size();
  for (const char* at = payload_.data(); at != end;) list.push_back(protozero::decode_varint(&at, end));
} catch (const protozero::exception&) {
  expect(false);
}

std::string_view Fields::fixed(int width) const {
  expect(static_cast<WireType>(wireType_) != WireType::varint && payload_.size() % width == 0);
  return payload_;
}

void Fields::appendFloats(std::vector<double>& list) const {
  const std::string_view elements = fixed(sizeof(float));
  for (size_t at = 0; at < elements.size(); at += sizeof(float)) {
    float value;
    std::memcpy(&value, &elements[at], sizeof value);
    list.push_back(value);
  }
}

}  // namespace pulsify
