// Shared blocks of memory, as the kernels need them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace pulsify {

/// A kernel may read this far past the last element of anything; it never writes there.
inline constexpr int kReadSlack = 64;

/// Large blocks, and the buffers in an arena, start at a multiple of this.
inline constexpr int kCacheLine = 64;

/// A zeroed, aligned block with `kReadSlack` behind it. Copies share the block.
class Bytes {
 public:
  Bytes() = default;
  /// Throws Code::Limit past limits::kBytes.
  explicit Bytes(int64_t size);
  static Bytes copyOf(std::span<const std::byte> source);

  std::byte* data() const { return block_.get(); }
  size_t size() const { return size_; }
  std::span<std::byte> span() const { return {data(), size_}; }

 private:
  std::shared_ptr<std::byte> block_;
  size_t size_ = 0;
};

/// Fills `whole` with copies of `part`, which may be its start.
void repeatInto(std::span<std::byte> whole, std::span<const std::byte> part);

}  // namespace pulsify
