// Binds models. A run's tensors cross as addresses, and their types and dims through one shared header.
#include "engine/model/model.h"

#include <emscripten/bind.h>

#include <algorithm>
#include <array>

#include "engine/base/limits.h"
#include "engine/import/stepped.h"
#include "wasm/guard.h"
#include "wasm/stream.h"
#include "wasm/values.h"

namespace pulsify::wasm {
namespace {

struct TensorHeader {
  double type;
  double rank;
  std::array<double, limits::kInnerRank> dims;
} header;

val describePort(const Port& port) {
  const auto dimOf = [](const DeclaredDim& dim) {
    return dim.size >= 0 ? val(static_cast<double>(dim.size)) : val(dim.name.empty() ? "?" : dim.name);
  };
  return objectOf(
      {{"name", val(port.name)}, {"type", val(static_cast<int>(port.type))}, {"dims", arrayOf(port.dims, dimOf)}});
}

val entriesOf(const auto& map) {
  return arrayOf(
      map, [](const auto& entry) { return arrayOf(std::array{val(entry.first), val(entry.second)}, std::identity{}); });
}

class ModelHandle {
 public:
  ModelHandle(Bytes bytes, const std::vector<std::string>& cut)
      : bytes_(std::move(bytes)), model_(bytes_, cut), inputs_(model_.file().inputs.size()) {}

  static std::unique_ptr<ModelHandle> open(const val& bytes, const val& cut) {
    return guarded([&] { return std::make_unique<ModelHandle>(bytesFrom(bytes), stringsFrom(cut)); });
  }

  val describe() const {
    const Frontend& file = model_.file();
    return objectOf({{"inputs", arrayOf(file.inputs, describePort)},
                     {"outputs", arrayOf(file.outputs, describePort)},
                     {"operators", entriesOf(file.operators)},
                     {"metadata", entriesOf(file.metadata)},
                     {"externalFiles", arrayOf(file.externalFiles, [](const auto& entry) { return entry.first; })}});
  }

  /// `index` counts the external files, as `describe` lists them.
  int attach(int index, const val& content) {
    return guarded([&] {
      model_.attach(external(index).first, bytesFrom(content));
      return 0;
    });
  }

  val copyFile() const { return copyOf(bytes_); }
  val copyExternal(int index) const { return copyOf(external(index).second.value_or(Bytes())); }

  /// Makes an input as the header describes it, and returns where its elements go.
  int input(int index) {
    return guarded([&] {
      const auto type = static_cast<Type>(header.type);
      check(header.rank <= limits::kRank, Code::Limit, "An input has {} axes, and the limit is {}", header.rank,
            limits::kRank);
      auto dims = std::span(header.dims).first(static_cast<size_t>(header.rank));
      // Programs written for onnxruntime pass a scalar, such as a sample rate, with the dims [1].
      const Port& port = model_.file().inputs[index];
      if (port.ranked && port.dims.empty() && dims.size() == 1 && dims[0] == 1) dims = {};
      Tensor& tensor = inputs_[index];
      if (!tensor.bytes().data() || tensor.type() != type || !std::ranges::equal(tensor.shape(), dims)) {
        tensor = {};
        tensor = Tensor(type, Ints(dims.begin(), dims.end()));
      }
      return addressOf(tensor.bytes().data());
    });
  }

  /// Chooses the outputs of the runs that follow.
  int select(const val& outputs) {
    return guarded([&] {
      const Ints indices = integersFrom(outputs);
      wanted_.assign(indices.begin(), indices.end());
      return 0;
    });
  }

  int run() {
    return guarded([&] {
      results_ = model_.run(inputs_, wanted_);
      return 0;
    });
  }

  /// Describes a result of the last run in the header, and returns where its elements are.
  int result(int index) const {
    return guarded([&] {
      const Tensor& tensor = results_[index];
      check(tensor.rank() <= limits::kInnerRank, Code::Limit, "An output has {} axes", tensor.rank());
      header.type = static_cast<int>(tensor.type());
      header.rank = tensor.rank();
      std::ranges::copy(tensor.shape(), header.dims.begin());
      return addressOf(tensor.bytes().data());
    });
  }

  std::unique_ptr<StreamHandle> stream(const val& options, bool stepwise) const {
    return guarded([&] {
      const StreamOptions parsed = optionsFrom(options);
      return std::make_unique<StreamHandle>(stepwise ? model_.stepwise(parsed) : model_.pulsify(parsed));
    });
  }

  /// Each state input's name, with that of the output that feeds it.
  val statePairs(const val& options) const {
    return guarded([&] {
      const Frontend& file = model_.file();
      const StepRoles roles = findRoles(file, optionsFrom(options));
      std::map<std::string, std::string> pairs;
      for (int i = 0; i < sizeOf(roles.stateInputs); i++) {
        pairs[file.inputs[roles.stateInputs[i]].name] = file.outputs[roles.stateOutputs[i]].name;
      }
      return entriesOf(pairs);
    });
  }

  int cachedPlans() const { return model_.cachedPlans(); }

 private:
  const std::pair<const std::string, std::optional<Bytes>>& external(int index) const {
    return *std::next(model_.file().externalFiles.begin(), index);
  }

  Bytes bytes_;
  Model model_;
  std::vector<Tensor> inputs_;
  Axes wanted_;
  std::span<const Tensor> results_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(model) {
  emscripten::function("headerAddress", +[] { return addressOf(&header); });
  emscripten::function("openModel", &ModelHandle::open);
  emscripten::class_<ModelHandle>("Model")
      .function("describe", &ModelHandle::describe)
      .function("attach", &ModelHandle::attach)
      .function("copyFile", &ModelHandle::copyFile)
      .function("copyExternal", &ModelHandle::copyExternal)
      .function("input", &ModelHandle::input)
      .function("select", &ModelHandle::select)
      .function("run", &ModelHandle::run)
      .function("result", &ModelHandle::result)
      .function("stream", &ModelHandle::stream)
      .function("statePairs", &ModelHandle::statePairs)
      .function("cachedPlans", &ModelHandle::cachedPlans);
}

}  // namespace pulsify::wasm
