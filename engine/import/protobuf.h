// Reads protobuf messages from bytes that may be damaged. protozero decodes; it trusts the caller to know each field's
// wire type, so this checks it, and turns every failure into Code::InvalidModel.
//
//   for (Message<NodeProto> field(bytes); field.next();) {
//     if (field.tag() == NodeProto::name) name = field.bytes();
//   }
#pragma once

#include <string>
#include <string_view>

#include "engine/base/bytes.h"
#include "engine/base/integers.h"

namespace pulsify {

inline std::string_view textOf(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A cursor over the fields of one message. Fields that the caller ignores are skipped.
class Fields {
 public:
  explicit Fields(std::string_view message) : rest_(message) {}

  /// Moves to the next field, if there is one.
  bool next();
  uint32_t number() const { return number_; }
  /// Whether the field is a string, a message or a packed list.
  bool isBytes() const;

  int64_t integer() const;
  float real() const;
  /// A string or a message, as a view of the original bytes.
  std::string_view bytes() const;

  // A repeated field holds one element or a packed run of them.

  void appendIntegers(Ints& list) const;
  /// The little-endian bytes of the elements, each of `width` bytes: 4 for floats and 8 for doubles.
  std::string_view fixed(int width) const;
  void appendFloats(std::vector<double>& list) const;

 private:
  std::string_view rest_, payload_;
  uint32_t number_ = 0;
  uint32_t wireType_ = 0;
  int64_t integer_ = 0;
};

/// `Tag` is the message's enum of field numbers.
template <class Tag>
struct Message : Fields {
  using Fields::Fields;
  Tag tag() const { return static_cast<Tag>(number()); }
};

}  // namespace pulsify
