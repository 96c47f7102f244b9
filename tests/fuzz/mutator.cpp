// Mutates one field of a protobuf message and mends the lengths around it, so that most inputs get past the parser.
// It needs no schema: whatever parses as a message is taken for one.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <random>
#include <string>
#include <vector>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);

namespace {

using protozero::pbf_wire_type;

struct Field {
  uint32_t tag;
  pbf_wire_type type;
  uint64_t number = 0;
  std::string bytes;
};

std::vector<Field> parse(const std::string& message) {
  std::vector<Field> fields;
  try {
    for (protozero::pbf_reader reader(message); reader.next();) {
      Field& field = fields.emplace_back(reader.tag(), reader.wire_type());
      switch (field.type) {
        case pbf_wire_type::varint: field.number = reader.get_uint64(); break;
        case pbf_wire_type::fixed32: field.number = reader.get_fixed32(); break;
        case pbf_wire_type::fixed64: field.number = reader.get_fixed64(); break;
        default: field.bytes = reader.get_bytes();
      }
      if (field.tag > 100) return {};
    }
  } catch (const std::exception&) {  // Not only protozero's: the engine turns its assertions into errors.
    return {};
  }
  return fields;
}

std::string serialise(const std::vector<Field>& fields) {
  std::string message;
  protozero::pbf_writer writer(message);
  for (const Field& field : fields) {
    switch (field.type) {
      case pbf_wire_type::varint: writer.add_uint64(field.tag, field.number); break;
      case pbf_wire_type::fixed32: writer.add_fixed32(field.tag, static_cast<uint32_t>(field.number)); break;
      case pbf_wire_type::fixed64: writer.add_fixed64(field.tag, field.number); break;
      default: writer.add_bytes(field.tag, field.bytes);
    }
  }
  return message;
}

uint64_t awkwardNumber(std::minstd_rand& random) {
  constexpr std::array kBits{7, 8, 15, 16, 20, 30, 31, 32, 53, 62, 63};
  if (random() % 3 != 0) return random() % 16 - 4;
  const uint64_t size = (uint64_t{1} << kBits[random() % kBits.size()]) + random() % 3 - 1;
  return random() % 2 ? size : -size;
}

void mutateBytes(std::string& bytes, std::minstd_rand& random) {
  const size_t size = bytes.size(), width = random() % 2 ? 8 : 4;
  if (size >= width && size % width == 0 && random() % 4 != 0) {
    const uint64_t number = awkwardNumber(random);
    std::memcpy(&bytes[random() % (size / width) * width], &number, width);
    return;
  }
  bytes.resize(size + 16);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

/// Larger fields are likelier, but only by the root of their size: weights would otherwise take every turn.
size_t choose(const std::vector<Field>& fields, std::minstd_rand& random) {
  std::vector<double> weights;
  for (const Field& field : fields) weights.push_back(std::sqrt(field.bytes.size() + 4.0));
  return std::discrete_distribution<size_t>(weights.begin(), weights.end())(random);
}

void mutate(std::string& message, std::minstd_rand& random) {
  std::vector<Field> fields = parse(message);
  if (fields.empty()) return mutateBytes(message, random);
  const size_t at = choose(fields, random);
  Field& other = fields[random() % fields.size()];
  switch (random() % 24) {
    case 0: fields.erase(fields.begin() + static_cast<ptrdiff_t>(at)); break;
    case 1: fields.push_back(Field(fields[at])); break;
    case 2: std::swap(fields[at], other); break;
    case 3: fields[at].tag = random() % 20 + 1; break;
    default:
      if (fields[at].type == pbf_wire_type::length_delimited) mutate(fields[at].bytes, random);
      else fields[at].number = awkwardNumber(random);
  }
  message = serialise(fields);
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 10 == 0) return LLVMFuzzerMutate(data, size, maxSize);
  std::string message(reinterpret_cast<const char*>(data), size);
  mutate(message, random);
  const size_t kept = std::min(message.size(), maxSize);
  std::copy_n(message.begin(), kept, data);
  return kept;
}
