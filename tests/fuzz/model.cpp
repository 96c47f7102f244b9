// A libFuzzer target: any bytes as a model file, through a run and through both kinds of stream. An error is a fine
// outcome, unless it is one of the engine's own.
#include "engine/model/model.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "engine/runtime/session.h"

namespace pulsify {
namespace {

constexpr int kFrames = 9;
/// Small enough to keep each input quick, and to try out what happens when memory runs out.
constexpr size_t kLargestBlock = size_t{4} << 20;

void tolerate(auto action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code != Code::Internal) return;
    std::fprintf(stderr, "Internal error: %s\n", error.what());
    std::abort();
  } catch (const std::bad_alloc&) {
    return;
  }
}

Tensor sample(Type type, Ints shape) {
  Tensor tensor(type, std::move(shape));
  for (int i = 0; i < tensor.size(); i++) tensor.setReal(i, isFloat(type) ? (i % 7 - 2) * 0.75 : i % 3 + 1);
  return tensor;
}

void runWhole(Model& model) {
  std::vector<Tensor> inputs;
  for (const Port& port : model.file().inputs) {
    Ints shape;
    for (const DeclaredDim& dim : port.dims) shape.push_back(dim.size < 0 ? kFrames : dim.size);
    inputs.push_back(sample(port.type, shape));
  }
  model.run(inputs, axesBetween(0, sizeOf(model.file().outputs)));
}

void runStream(const std::shared_ptr<Stream>& stream) {
  Session session(stream);
  for (const int frames : {1, 0, kFrames}) {
    std::vector<Tensor> chunks;
    std::vector<const std::byte*> addresses;
    for (const StreamPort& port : stream->inputs) {
      Ints shape = port.dims;
      shape[port.axis] = frames;
      addresses.push_back(chunks.emplace_back(sample(port.type, shape)).bytes().data());
    }
    session.write(addresses, frames, Packing::Model);
  }
  session.flush();
  for (int i = 0; i < sizeOf(stream->outputs); i++) session.read(i, session.ready(i), Packing::Model);
}

/// Naming an axis frees it, so models of fixed length reach the pulsifier too.
StreamOptions timeOn(const Frontend& file, bool last) {
  StreamOptions options;
  if (!file.inputs.empty()) options.axis[file.inputs[0].name] = last ? sizeOf(file.inputs[0].dims) - 1 : 0;
  return options;
}

void exercise(std::span<const std::byte> file) {
  Model model(Bytes::copyOf(file));
  tolerate([&] { runWhole(model); });
  tolerate([&] { runStream(model.pulsify({})); });
  tolerate([&] { runStream(model.pulsify(timeOn(model.file(), file.size() % 2))); });
  tolerate([&] { runStream(model.stepwise({})); });
}

}  // namespace
}  // namespace pulsify

// Tensors and arenas are the aligned allocations.
void* operator new(size_t size, std::align_val_t alignment) {
  void* block = nullptr;
  if (size > pulsify::kLargestBlock || posix_memalign(&block, static_cast<size_t>(alignment), size))
    throw std::bad_alloc();
  return block;
}

void operator delete(void* block, std::align_val_t) noexcept { std::free(block); }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  pulsify::tolerate([&] { pulsify::exercise(std::as_bytes(std::span(data, size))); });
  return 0;
}
