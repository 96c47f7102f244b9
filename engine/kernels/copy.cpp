#include "engine/kernels/copy.h"

#include <algorithm>

#include "engine/kernels/walk.h"

namespace pulsify::kernels {
namespace {

/// From this many bytes on, memcpy repays its call out of wasm.
constexpr int32_t kLongRun = 640;

template <class T>
PULSIFY_INLINE void move(std::byte* to, const std::byte* from) {
  store(to, load<T>(from));
}

/// Covers `bytes`, which is at least one T, with whole Ts. The last may overlap the one before it.
template <class T>
PULSIFY_INLINE void cover(int32_t bytes, auto body) {
  const int32_t last = bytes - static_cast<int32_t>(sizeof(T));
  for (int32_t i = 0; i < last; i += sizeof(T)) body(i);
  body(last);
}

/// Calls `body` with the function that best copies runs of this length, so that the choice is made outside its loop.
PULSIFY_INLINE void withCopier(int32_t bytes, auto body) {
  const auto inUnitsOf = [&]<class T>(T) {
    body([bytes](std::byte* to, const std::byte* from) {
      cover<T>(bytes, [&](int32_t i) { move<T>(to + i, from + i); });
    });
  };
  if (bytes >= kLongRun) body([bytes](std::byte* to, const std::byte* from) { std::memcpy(to, from, bytes); });
  else if (bytes >= kVectorBytes) inUnitsOf(Floats{});
  else if (bytes >= kFloatBytes) inUnitsOf(uint32_t{});
  else inUnitsOf(uint8_t{});
}

PULSIFY_INLINE void forEachRow(const Plane& plane, auto body) {
  std::byte* to = plane.start(0);
  const std::byte* from = plane.start(1);
  const int32_t toStride = plane.outer.strides[0], fromStride = plane.outer.strides[1];
  for (int32_t rows = plane.rows; rows > 0; rows--, to += toStride, from += fromStride) body(to, from);
}

/// Rows are contiguous on both sides.
void copyRows(const Plane& plane) {
  withCopier(plane.columns * plane.inner.strides[0], [&](auto copy) { forEachRow(plane, copy); });
}

template <class T>
void copyStrided(const Plane& plane) {
  const int32_t toStride = plane.inner.strides[0], fromStride = plane.inner.strides[1];
  forEachRow(plane, [&](std::byte* to, const std::byte* from) {
    for (int32_t left = plane.columns; left > 0; left--, to += toStride, from += fromStride) move<T>(to, from);
  });
}

/// Each contiguous row repeats one element.
template <class T>
void fillRows(const Plane& plane) {
  using Pattern = Vector<T, kVectorBytes / sizeof(T)>;
  const int32_t bytes = plane.columns * plane.inner.strides[0];
  if (bytes < kVectorBytes) return copyStrided<T>(plane);
  forEachRow(plane, [&](std::byte* to, const std::byte* from) {
    const Pattern pattern = Pattern{} + load<T>(from);
    cover<Pattern>(bytes, [&](int32_t i) { store(to + i, pattern); });
  });
}

// The rest is for elements of 4 bytes, in planes where the result's rows and the source's columns are contiguous.

/// In blocks of 4 by 4, and in strips so narrow that the source's cache lines last until they are used up.
void transposeBlocks(const Plane& plane) {
  constexpr int32_t kStrip = 64;
  if (plane.rows < kLanes || plane.columns < kLanes) return copyStrided<uint32_t>(plane);
  const int32_t toStride = plane.outer.strides[0], fromStride = plane.inner.strides[1];
  for (int32_t strip = 0; strip < plane.columns; strip += kStrip) {
    const int32_t end = std::min(strip + kStrip, plane.columns);
    for (int32_t row = 0; row < plane.rows; row += kLanes) {
      const int32_t i = std::min(row, plane.rows - kLanes);
      std::byte* to = plane.start(0) + i * toStride;
      const std::byte* from = plane.start(1) + i * kFloatBytes;
      for (int32_t column = strip; column < end; column += kLanes) {
        const int32_t j = std::min(column, end - kLanes);
        Floats block[kLanes];
        unroll<kLanes>([&](int k) { block[k] = load(from + (j + k) * fromStride); });
        transpose(block[0], block[1], block[2], block[3]);
        unroll<kLanes>([&](int k) { store(to + k * toStride + j * kFloatBytes, block[k]); });
      }
    }
  }
}

/// The result is dense, with rows of `Ways` elements.
template <int Ways>
void interleave(const Plane& plane) {
  if (plane.rows < kLanes) return copyStrided<uint32_t>(plane);
  std::byte* to = plane.start(0);
  const std::byte* from = plane.start(1);
  const int32_t stride = plane.inner.strides[1];
  cover<Floats>(plane.rows * kFloatBytes, [&](int32_t i) {
    const Floats a = load(from + i), b = load(from + stride + i);
    if constexpr (Ways == 2) {
      store(to + 2 * i, zipLow(a, b));
      store(to + 2 * i + kVectorBytes, zipHigh(a, b));
    } else {
      const Floats c = load(from + 2 * stride + i);
      const Floats ab = evens(a, b), bc = odds(b, c), ca = shuffle<0, 2, 5, 7>(c, a);
      store(to + 3 * i, evens(ab, ca));
      store(to + 3 * i + kVectorBytes, shuffle<0, 2, 5, 7>(bc, ab));
      store(to + 3 * i + 2 * kVectorBytes, odds(ca, bc));
    }
  });
}

/// The source is dense, with columns of `Ways` elements.
template <int Ways>
void deinterleave(const Plane& plane) {
  if (plane.columns < kLanes) return copyStrided<uint32_t>(plane);
  std::byte* to = plane.start(0);
  const std::byte* from = plane.start(1);
  const int32_t stride = plane.outer.strides[0];
  cover<Floats>(plane.columns * kFloatBytes, [&](int32_t i) {
    // Each load starts where its lanes 0 and Ways hold two elements of a row.
    unroll<Ways>([&](int row) {
      const std::byte* first = from + Ways * i + row * kFloatBytes;
      const Floats low = load(first), high = load(first + 2 * Ways * kFloatBytes);
      store(to + row * stride + i, shuffle<0, Ways, 4, 4 + Ways>(low, high));
    });
  });
}

bool isFixed(const Loop& loop, int32_t count) { return loop.perFrame == 0 && loop.count == count; }

Kernel transposing(const Loop& outer, const Loop& inner) {
  if (isFixed(inner, 2) && outer.strides[0] == 2 * kFloatBytes) return overPlanes<interleave<2>>;
  if (isFixed(inner, 3) && outer.strides[0] == 3 * kFloatBytes) return overPlanes<interleave<3>>;
  if (isFixed(outer, 2) && inner.strides[1] == 2 * kFloatBytes) return overPlanes<deinterleave<2>>;
  if (isFixed(outer, 3) && inner.strides[1] == 3 * kFloatBytes) return overPlanes<deinterleave<3>>;
  return overPlanes<transposeBlocks>;
}

template <class T>
Kernel elementwise(bool fills) {
  return fills ? overPlanes<fillRows<T>> : overPlanes<copyStrided<T>>;
}

}  // namespace

Kernel prepareCopy(int elementBytes, Nest& nest) {
  const Loop inner = nest.back();
  const bool dense = inner.strides[0] == elementBytes;
  if (dense && inner.strides[1] == elementBytes) {
    // A run as short as a complex pair moves as one element.
    const int32_t bytes = inner.perFrame ? 0 : inner.count * elementBytes;
    if (nest.size() == 1 || (bytes != 2 && bytes != 4 && bytes != 8)) return overPlanes<copyRows>;
    nest.pop_back();
    return prepareCopy(bytes, nest);
  }
  const bool fills = dense && inner.strides[1] == 0;
  if (dense && !fills && elementBytes == kFloatBytes) {
    const auto last = nest.end() - 1;
    const auto along =
        std::find_if(nest.begin(), last, [](const Loop& loop) { return loop.strides[1] == kFloatBytes; });
    if (along != last) {
      std::rotate(along, along + 1, last);
      return transposing(last[-1], inner);
    }
  }
  switch (elementBytes) {
    case 1: return elementwise<uint8_t>(fills);
    case 2: return elementwise<uint16_t>(fills);
    case 4: return elementwise<uint32_t>(fills);
    default: return elementwise<uint64_t>(fills);
  }
}

const int64_t* gather(const GatherAxis& axis, const Nest& nest, const Pointers& pointers, int32_t frames) {
  // Where one index selects a contiguous run, the innermost loop becomes part of the element.
  const auto [toStride, fromStride, indexStride, unused] = nest.back().strides;
  const bool runs = nest.size() > 1 && indexStride == 0 && toStride == axis.elementBytes && fromStride == toStride;
  const int32_t bytes = axis.elementBytes * (runs ? nest.back().length(frames) : 1);
  const int64_t* outOfRange = nullptr;
  const auto moveEach = [&, length = uint64_t(axis.length), stride = axis.stride](auto copy) {
    const Loops loops = runs ? Loops(nest).outer() : nest;
    const Loop inner = loops.innermost();
    forEachRun(loops, frames, [&](Offsets at) {
      std::byte* to = pointers[0] + at[0];
      const std::byte *from = pointers[1] + at[1], *index = pointers[2] + at[2];
      for (int32_t left = inner.length(frames); left > 0; left--) {
        uint64_t position = load<int64_t>(index);
        if (position >= length) [[unlikely]]
          position += length;
        if (position < length) copy(to, from + static_cast<int32_t>(position) * stride);
        else if (!outOfRange) outOfRange = reinterpret_cast<const int64_t*>(index);
        to += inner.strides[0], from += inner.strides[1], index += inner.strides[2];
      }
    });
  };
  if (bytes == kFloatBytes) moveEach([](std::byte* to, const std::byte* from) { move<uint32_t>(to, from); });
  else
    moveEach([bytes](std::byte* to, const std::byte* from) { withCopier(bytes, [&](auto copy) { copy(to, from); }); });
  return outOfRange;
}

}  // namespace pulsify::kernels
