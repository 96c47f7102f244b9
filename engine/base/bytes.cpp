#include "engine/base/bytes.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "engine/base/error.h"
#include "engine/base/limits.h"

namespace pulsify {

Bytes::Bytes(int64_t size) : size_(static_cast<size_t>(size)) {
  check(size >= 0 && size <= limits::kBytes, Code::Limit, "{} bytes are needed in one piece, and the limit is {}", size,
        limits::kBytes);
  const std::align_val_t alignment{size < 4096 ? 16U : kCacheLine};
  auto* block = static_cast<std::byte*>(::operator new(size_ + kReadSlack, alignment));
  std::memset(block, 0, size_ + kReadSlack);
  block_.reset(block, [alignment](std::byte* p) { ::operator delete(p, alignment); });
}

Bytes Bytes::copyOf(std::span<const std::byte> source) {
  Bytes bytes(static_cast<int64_t>(source.size()));
  std::ranges::copy(source, bytes.data());
  return bytes;
}

void repeatInto(std::span<std::byte> whole, std::span<const std::byte> part) {
  if (whole.empty()) return;
  std::memmove(whole.data(), part.data(), part.size());
  for (size_t done = part.size(); done < whole.size(); done *= 2)
    std::memcpy(whole.data() + done, whole.data(), std::min(done, whole.size() - done));
}

}  // namespace pulsify
