// Operators that read shapes, or move elements.
#include "engine/base/limits.h"
#include "engine/import/signal/series.h"
#include "engine/import/tensorflow/operation.h"
#include "engine/ops/ops.h"

namespace pulsify::tensorflow {
namespace {

Value sizesAs(const Operation& op, const Dims& sizes, Ints shape) {
  const int64_t type = op.node.integer("out_type", static_cast<int>(DataType::DT_INT32));
  return cast(op.builder.symbolic(sizes, std::move(shape)), typeOf(type));
}

Value shapes(Operation& op) {
  for (const Item& item : op.inputs) {
    const bool isComplex = item.kind == Item::Kind::Complex;
    Dims dims = (isComplex ? item.value : item.as()).dims();
    if (isComplex && !dims.empty()) dims.pop_back();
    op.give(sizesAs(op, dims, {sizeOf(dims)}));
  }
  return {};
}

Value broadcastShapes(Operation& op) {
  Dims a = op.dimsAt(0), b = op.dimsAt(1);
  if (a.size() < b.size()) a.swap(b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  return cast(op.builder.symbolic(broadcastDims(a, b), {sizeOf(a)}), op[0].type());
}

/// Zeroes each matrix but for some diagonals below and above the main one. A negative count keeps them all.
Value bandPart(Operation& op) {
  Value x = op[0];
  const Value below = indexAlong(x, -2) - indexAlong(x, -1);
  for (const int input : {1, 2})
    if (const int64_t count = op.integerAt(input); count >= 0)
      x = where(lessEqual(input == 1 ? below : -below, scalarLike(below, count)), x, scalarLike(x, 0));
  return x;
}

Value squeezeUnits(Operation& op) {
  Ints axes = op.node.integers("squeeze_dims");
  if (axes.empty()) {
    for (int axis = 0; axis < op[0].rank(); axis++) {
      if (op[0].dim(axis) == 1) axes.push_back(axis);
    }
  }
  return squeeze(op[0], axes);
}

Value transposeBy(Operation& op) {
  Axes order;
  for (const int64_t axis : op.integersAt(1)) order.push_back(op[0].axis(axis));
  return transpose(op[0], order);
}

Value sliceBox(Operation& op) {
  Value x = op[0];
  const Dims starts = op.dimsAt(1, x.rank()), sizes = op.dimsAt(2, x.rank());
  for (int axis = 0; axis < x.rank(); axis++) {
    const Dim end = sizes[axis] == -1 ? x.dim(axis) : starts[axis] + sizes[axis];
    check(starts[axis].most() >= 0 && (end - x.dim(axis)).least() <= 0, Code::InvalidInput,
          "the box of {} at {} does not fit dims {}", sizes, starts, op[0].dims());
    x = slice(x, axis, starts[axis], end);
  }
  return x;
}

/// NumPy's basic indexing. Each mask has a bit for each index.
Value stridedSlice(Operation& op) {
  const Ints steps = op.integersAt(3);
  const int count = sizeOf(steps);
  require(count < 64, "it has {} indices", count);
  const Dims begins = op.dimsAt(1, count), ends = op.dimsAt(2, count);
  const auto has = [&](const char* mask, int index) { return ((op.node.integer(mask, 0) >> index) & 1) != 0; };

  Value x = op[0];
  int axis = 0;
  for (int i = 0; i < count; i++) {
    if (has("ellipsis_mask", i)) {
      axis = x.rank();
      for (int later = i + 1; later < count; later++) axis -= !has("new_axis_mask", later);
      check(axis >= 0, Code::InvalidInput, "it has too many indices for dims {}", op[0].dims());
    } else if (has("new_axis_mask", i)) {
      x = unsqueeze(x, {axis++});
    } else if (has("shrink_axis_mask", i)) {
      x = select(x, axis, begins[i].value());
    } else {
      const bool forward = steps[i] > 0;
      const Dim begin = has("begin_mask", i) ? Dim(forward ? 0 : -1) : begins[i];
      const Dim end = !has("end_mask", i) ? ends[i] : forward ? x.dim(axis) : -x.dim(axis) - 1;
      x = slice(x, axis++, begin, end, steps[i]);
    }
  }
  return x;
}

int partCount(const Operation& op, const char* attribute) {
  const int64_t count = op.node.integer(attribute);
  check(count <= limits::kParts, Code::Limit, "it has {} outputs, and the most is {}", count, limits::kParts);
  require(count > 0, "it has no outputs");
  return static_cast<int>(count);
}

/// One of `sizes` may be -1, to take what is left.
Value giveParts(Operation& op, Value x, int64_t axis, const Dims& sizes) {
  Dim rest = x.dim(axis), start;
  for (const Dim& size : sizes) rest = size == -1 ? rest : rest - size;
  for (const Dim& size : sizes) {
    const Dim end = start + (size == -1 ? rest : size);
    op.give(slice(x, axis, start, end));
    start = end;
  }
  check(meet(start, x.dim(axis)), Code::InvalidInput, "parts of {} do not make up axis {} of {}", sizes, axis,
        x.dims());
  return {};
}

Value splitEvenly(Operation& op) {
  const int count = partCount(op, "num_split");
  const int64_t axis = op.integerAt(0);
  return giveParts(op, op[1], axis, Dims(count, floorDiv(op[1].dim(axis), count)));
}

Value unpack(Operation& op) {
  const int64_t axis = op.node.integer("axis", 0);
  giveParts(op, op[0], axis, Dims(partCount(op, "num"), 1));
  for (Item& part : op.outputs) part.value = squeeze(part.value, {axis});
  return {};
}

Value concatAxisFirst(Operation& op) {
  Values parts = op.operands(op.inputCount());
  parts.erase(parts.begin());
  require(!parts.empty(), "it has nothing to join");
  return concat(parts, op.integerAt(0));
}

Value gatherOnAxis(Operation& op) {
  check(op.node.integer("batch_dims", 0) == 0, Code::Unsupported, "batch_dims is not supported");
  return gather(op[0], op.variant() ? op.integerAt(2) : 0, op[1]);
}

Value padAxes(Operation& op) {
  Value x = op[0];
  const Dims amounts = op.dimsAt(1, 2 * x.rank());
  const std::string_view mode = op.node.string("mode");
  const double value = op.node.is("PadV2") ? op.realAt(2) : 0;
  for (int axis = 0; axis < x.rank(); axis++) {
    const Dim &before = amounts[2 * axis], &after = amounts[2 * axis + 1];
    if (before == 0 && after == 0) continue;
    if (mode == "SYMMETRIC") {
      x = moveAxis(signal::padSymmetric(moveAxis(x, axis, -1), before.value(), after.value()), -1, axis);
    } else {
      x = pad(x, axis, before, after, mode == "REFLECT" ? PadMode::Reflect : PadMode::Constant, value);
    }
  }
  return x;
}

Value reverseAxes(Operation& op) {
  Value x = op[0];
  for (const int64_t axis : op.integersAt(1)) x = reverse(x, axis);
  return x;
}

/// Reverses the first elements of each sequence in a batch, as many as its length says.
Value reverseSequences(Operation& op) {
  const Value x = op[0];
  const int64_t axis = op.node.integer("seq_dim");
  const Value lengths = along(cast(op.ranked(1, 1), Type::Int64), x.axis(op.node.integer("batch_dim", 0)), x.rank());
  const Value index = indexAlong(x, axis);
  return gatherAlong(x, axis, where(less(index, lengths), lengths - index - 1, index));
}

/// Moves the innermost part of `from`, which has `size` elements, to be the outermost part of `to`.
Value fold(Value x, int from, int to, const Dim& size) {
  const Value parted = unflatten(x, from, {floorDiv(x.dim(from), size.value()), size});
  return flatten(moveAxis(parted, from + 1, to), to, to + 2);
}

/// The reverse.
Value unfold(Value x, int from, int to, const Dim& size) {
  const Value parted = unflatten(x, to, {size, floorDiv(x.dim(to), size.value())});
  return flatten(moveAxis(parted, to, from + 1), from, from + 2);
}

Dims blocksOf(const Operation& op) {
  Dims blocks = op.dimsAt(1);
  for (const Dim& block : blocks) require(block.value() > 0, "the blocks {} must be positive", blocks);
  return blocks;
}

/// With a fourth operand the node is the start of a dilated convolution, and only pads; see dilation.h.
Value spaceToBatch(Operation& op) {
  const Dims blocks = blocksOf(op), amounts = op.dimsAt(2, 2 * sizeOf(blocks));
  const bool padsOnly = op.inputCount() > 3;
  const Dims crops = padsOnly ? op.dimsAt(3, sizeOf(amounts)) : Dims(amounts.size());
  Value x = op[0];
  for (int i = sizeOf(blocks) - 1; i >= 0; i--) {
    const auto net = [&](int side) { return (amounts[2 * i + side] - crops[2 * i + side]).settled(); };
    x = pad(x, i + 1, net(0), net(1));
    if (!padsOnly) x = fold(x, i + 1, 0, blocks[i]);
  }
  return x;
}

Value batchToSpace(Operation& op) {
  const Dims blocks = blocksOf(op), crops = op.dimsAt(2, 2 * sizeOf(blocks));
  Value x = op[0];
  for (int i = 0; i < sizeOf(blocks); i++) {
    x = pad(unfold(x, i + 1, 0, blocks[i]), i + 1, -crops[2 * i], -crops[2 * i + 1]);
  }
  return x;
}

Value betweenSpaceAndDepth(Operation& op) {
  const int64_t block = op.node.integer("block_size");
  require(block > 0, "the block size is {}", block);
  const int channels = op.channelsFirst() ? 1 : 3, height = op.channelsFirst() ? 2 : 1;
  const Value x = op.ranked(0, 4);
  if (op.variant() == 0) return fold(fold(x, height + 1, channels, block), height, channels, block);
  return unfold(unfold(x, height, channels, block), height + 1, channels, block);
}

constexpr Operator kOperators[] = {
    {"Shape ShapeN", shapes},
    {"BroadcastArgs", broadcastShapes},
    {"Size", [](Operation& op) { return sizesAs(op, {volumeOf(op[0].dims())}, {}); }},
    {"Rank", [](Operation& op) { return op.builder.scalar(Type::Int32, op[0].rank()); }},
    {"Fill", [](Operation& op) { return broadcast(op.ranked(1, 0), op.dimsAt(0)); }},
    {"ZerosLike OnesLike", [](Operation& op) { return filled(op.builder, op[0].type(), op[0].dims(), op.variant()); }},
    {"Range", [](Operation& op) { return range(op[0], op[1], op[2]); }},
    {"OneHot", [](Operation& op) { return oneHot(op[0], op.integerAt(1), op.node.integer("axis", -1), op[2], op[3]); }},

    {"Reshape", [](Operation& op) { return reshape(op[0], op.dimsAt(1)); }},
    {"Squeeze", squeezeUnits},
    {"ExpandDims", [](Operation& op) { return unsqueeze(op[0], {op.integerAt(1)}); }},
    {"Transpose", transposeBy},
    {"BroadcastTo", [](Operation& op) { return broadcast(op[0], op.dimsAt(1)); }},
    {"Tile", [](Operation& op) { return tile(op[0], op.dimsAt(1)); }},

    {"Slice", sliceBox},
    {"StridedSlice", stridedSlice},
    {"Split", splitEvenly},
    {"SplitV", [](Operation& op) { return giveParts(op, op[0], op.integerAt(2), op.dimsAt(1)); }},
    {"Unpack", unpack},
    {"Pack", [](Operation& op) { return stack(op.operands(op.inputCount()), op.node.integer("axis", 0)); }},
    {"Concat", concatAxisFirst},
    {"ConcatV2",
     [](Operation& op) { return concat(op.operands(op.inputCount() - 1), op.integerAt(op.inputCount() - 1)); }},
    {"Gather GatherV2", gatherOnAxis},
    {"GatherNd", [](Operation& op) { return gatherNd(op[0], op[1]); }},
    {"Pad PadV2 MirrorPad", padAxes},
    {"MatrixBandPart", bandPart},
    {"ReverseV2", reverseAxes},
    {"ReverseSequence", reverseSequences},

    {"SpaceToBatchND", spaceToBatch},
    {"BatchToSpaceND", batchToSpace},
    {"SpaceToDepth DepthToSpace", betweenSpaceAndDepth},
};

}  // namespace

Operators shapeOperators() { return kOperators; }

}  // namespace pulsify::tensorflow
