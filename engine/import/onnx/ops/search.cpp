// Operators that sort or select. Where the data decide a result's length, a routine fills a result that is long enough
// for any data and counts what it filled, and the count then cuts it.
#include <algorithm>

#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {
namespace {

using Tensors = std::span<const Tensor>;

const Fact kCount{Type::Int64, {}};

Value firstRows(Value padded, Value count) { return slice(padded, 0, 0, valueOf(count).integer(0)); }

Value topK(Operation& node) {
  const int64_t axis = node.integer("axis", -1), count = node.has(1) ? node.integerAt(1) : node.integer("k");
  const Value indices = topIndices(node[0], axis, count, node.flag("largest", true));
  node.give(1, indices);
  return gatherAlong(node[0], axis, indices);
}

/// The row-major offsets of the elements that are not zero.
Value offsetsOfNonZero(Value x) {
  const auto find = [](Tensors in, Tensors out) {
    int count = 0;
    for (int i = 0; i < in[0].size(); i++) {
      if (in[0].as<uint8_t>()[i]) out[0].setInteger(count++, i);
    }
    out[1].setInteger(0, count);
  };
  const Values found = call({{{Type::Int64, {volumeOf(x.dims()).value()}}, kCount}, 0, find}, {cast(x, Type::Bool)});
  return firstRows(found[0], found[1]);
}

Value nonZero(Operation& node) {
  const Value x = node[0];
  Value offsets = offsetsOfNonZero(x);
  if (x.rank() == 0) return filled(node.builder(), Type::Int64, {0, offsets.dim(0)}, 0);
  Values coordinates(x.rank());
  for (int axis = x.rank() - 1; axis >= 0; axis--) {
    coordinates[axis] = map(Function::Rem, {offsets, scalarLike(offsets, x.extent(axis))});
    offsets = offsets / x.extent(axis);
  }
  return stack(coordinates, 0);
}

Value compress(Operation& node) {
  return gather(node.has("axis") ? node[0] : reshape(node[0], {-1}), node.integer("axis", 0),
                offsetsOfNonZero(node[1]));
}

/// Fills in each distinct row's first place, each row's group, each group's size, and the number of groups.
void groupRows(const Tensor& rows, bool isSorted, Tensors out) {
  const int count = rows.shape()[0], width = rows.shape()[1];
  const auto precedes = [&](int a, int b) {
    for (int i = 0; i < width; i++) {
      if (isLess(rows, a * width + i, b * width + i)) return true;
      if (isLess(rows, b * width + i, a * width + i)) return false;
    }
    return false;
  };
  const Axes order = firstInOrder(count, count, precedes);
  Axes leader(count);
  for (int i = 0; i < count; i++)
    leader[order[i]] = i && !precedes(order[i - 1], order[i]) ? leader[order[i - 1]] : order[i];
  const auto firsts = out[0].as<int64_t>(), groups = out[1].as<int64_t>(), sizes = out[2].as<int64_t>();
  int found = 0;
  for (int i = 0; i < count; i++) {
    const int row = isSorted ? order[i] : i;
    if (leader[row] == row) firsts[groups[row] = found++] = row;
    sizes[groups[row] = groups[leader[row]]]++;
  }
  out[3].setInteger(0, found);
}

Value unique(Operation& node) {
  const Value x = node.has("axis") ? node[0] : reshape(node[0], {-1});
  const int64_t axis = node.integer("axis", 0);
  const Fact list{Type::Int64, {x.extent(axis)}};
  const auto group = [isSorted = node.flag("sorted", true)](Tensors in, Tensors out) {
    groupRows(in[0], isSorted, out);
  };
  const Values found = call({{list, list, list, kCount}, 0, group}, {flatten(moveAxis(x, axis, 0), 1, x.rank())});
  const Value firsts = firstRows(found[0], found[3]);
  return node.giveAll(Values{gather(x, axis, firsts), firsts, found[1], firstRows(found[2], found[3])});
}

/// The intersection of two boxes over their union.
float overlapOf(const float* a, const float* b, bool areCentred) {
  float shared = 1, areaOfA = 1, areaOfB = 1;
  for (int axis = 0; axis < 2; axis++) {
    const auto endsOf = [&](const float* box) -> std::pair<float, float> {
      if (areCentred) return {box[axis] - box[axis + 2] / 2, box[axis] + box[axis + 2] / 2};
      return std::minmax(box[axis], box[axis + 2]);
    };
    const auto [lowOfA, highOfA] = endsOf(a);
    const auto [lowOfB, highOfB] = endsOf(b);
    shared *= std::max(std::min(highOfA, highOfB) - std::max(lowOfA, lowOfB), 0.0F);
    areaOfA *= highOfA - lowOfA;
    areaOfB *= highOfB - lowOfB;
  }
  return shared / (areaOfA + areaOfB - shared);
}

struct Suppression {
  int64_t most;
  float greatestOverlap, leastScore;
  bool areCentred;

  /// The boxes that one class keeps, best first.
  Axes keep(const float* boxes, const float* scores, int count) const {
    Axes candidates, kept;
    for (int box = 0; box < count; box++) {
      if (scores[box] > leastScore) candidates.push_back(box);
    }
    const auto isBetter = [&](int a, int b) { return scores[candidates[a]] > scores[candidates[b]]; };
    for (const int box : permuted(candidates, firstInOrder(sizeOf(candidates), sizeOf(candidates), isBetter))) {
      if (sizeOf(kept) == most) break;
      const auto hides = [&](int better) {
        return overlapOf(boxes + 4 * box, boxes + 4 * better, areCentred) > greatestOverlap;
      };
      if (std::ranges::none_of(kept, hides)) kept.push_back(box);
    }
    return kept;
  }

  void operator()(Tensors in, Tensors out) const {
    const int classes = in[1].shape()[1], count = in[1].shape()[2];
    int filled = 0;
    for (int row = 0; row * count < in[1].size(); row++) {
      const int image = row / classes;
      for (const int box : keep(&in[0].as<float>()[image * count * 4], &in[1].as<float>()[row * count], count)) {
        for (const int index : {image, row % classes, box}) out[0].setInteger(filled++, index);
      }
    }
    out[1].setInteger(0, filled / 3);
  }
};

Value nonMaxSuppression(Operation& node) {
  const Value boxes = cast(node[0], Type::Float32), scores = cast(node.ranked(1, 3), Type::Float32);
  check(boxes.dims() == Dims{scores.dim(0), scores.dim(2), 4}, Code::InvalidInput,
        "boxes of dims {} do not fit scores of dims {}", boxes.dims(), scores.dims());
  const auto realOr = [&](int input, float fallback) -> float {
    return node.has(input) ? node.realAt(input) : fallback;
  };
  const Suppression suppression{std::clamp<int64_t>(node.has(2) ? node.integerAt(2) : 0, 0, scores.extent(2)),
                                realOr(3, 0), realOr(4, -std::numeric_limits<float>::infinity()),
                                node.flag("center_point_box")};
  const Fact padded{Type::Int64, {(scores.dim(0) * scores.dim(1) * suppression.most).value(), 3}};
  const Values found = call({{padded, kCount}, 0, suppression}, {boxes, scores});
  return firstRows(found[0], found[1]);
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"Compress", compress, BesideTime}, {"NonMaxSuppression", nonMaxSuppression, Never},
    {"NonZero", nonZero, Never},        {"TopK", topK, BesideTime},
    {"Unique", unique, Never},
};

}  // namespace

Operators searchOperators() { return kOperators; }

}  // namespace pulsify::onnx
