#include "engine/import/onnx/link.h"

#include <algorithm>

#include "engine/base/limits.h"
#include "engine/import/onnx/operators.h"
#include "engine/import/structure.h"

namespace pulsify::onnx {
namespace {

using Index = std::map<std::string, int>;

int lookUp(const Index& index, std::string_view name) {
  const auto found = index.find(std::string(name));
  return found == index.end() ? -1 : found->second;
}

std::shared_ptr<const Origin> originOf(const FileNode& node) {
  const std::string_view name = node.name.empty() && !node.outputNames.empty() ? node.outputNames[0] : node.name;
  return std::make_shared<Origin>(std::string(name),
                                  text(node.domain.empty() ? "{}{}" : "{}.{}", node.domain, node.type));
}

[[noreturn]] void blame(const FileNode& node, std::string message) {
  Error error(Code::InvalidModel, std::move(message));
  error.attribute(*originOf(node));
  throw error;
}

/// The names of one graph. Its slots start at `first`, so a lower one belongs to a graph around it.
class Resolver {
 public:
  Resolver(FileGraph& graph, FileGraph& root, const Resolver* outer)
      : graph_(graph), root_(root), outer_(outer), first_(sizeOf(root.slots)) {}

  /// Returns the outer slots that the graph reads.
  Slots resolve(const std::vector<std::string>& cut = {}) {
    defineInputs(cut);
    for (int node = 0; node < sizeOf(graph_.nodes); node++) defineOutputs(node, sizeOf(cut));
    std::vector<Axes> needs;
    for (FileNode& node : graph_.nodes) {
      resolveInputs(node);
      addProducers(node.captures, addProducers(node.inputs, needs.emplace_back()));
    }
    for (const FilePort& output : graph_.outputPorts) {
      graph_.outputs.push_back(slotOf(output.port.name));
      require(graph_.outputs.back() != kNoSlot, "nothing computes the output '{}'", output.port.name);
    }
    Axes roots;
    addProducers(graph_.outputs, roots);
    for (const int node : runningOrder(needs, roots, [&](int i) { return *originOf(graph_.nodes[i]); })) {
      graph_.order.push_back(&graph_.nodes[node]);
    }
    return dropUnread(sizeOf(cut));
  }

 private:
  int define(std::string_view name, int producer, const StoredTensor* initializer = nullptr) {
    producers_.push_back(producer);
    root_.slots.push_back(initializer);
    return names_[std::string(name)] = sizeOf(root_.slots) - 1;
  }

  int slotOf(std::string_view name) const {
    const int slot = lookUp(names_, name);
    return slot == kNoSlot && outer_ ? outer_->slotOf(name) : slot;
  }

  /// The first `sizeOf(cut)` slots are the cut names, which hide whatever else defines them.
  void defineInputs(const std::vector<std::string>& cut) {
    std::vector<FilePort> ports;
    const auto add = [&](const FilePort& input) {
      graph_.inputs.push_back(define(input.port.name, -1));
      ports.push_back(input);
    };
    for (const std::string& name : cut) {
      check(!names_.contains(name), Code::InvalidInput, "`inputs` names '{}' twice", name);
      add(declarationOf(name));
    }
    for (const StoredTensor* initializer : graph_.initializers) {
      if (lookUp(names_, initializer->name) == kNoSlot) define(initializer->name, -1, initializer);
    }
    const int defined = sizeOf(root_.slots);
    for (const FilePort& input : graph_.inputPorts) {
      const int slot = lookUp(names_, input.port.name);
      require(slot < defined, "two inputs are named '{}'", input.port.name);
      if (slot == kNoSlot) add(input);
    }
    graph_.inputPorts = std::move(ports);
  }

  FilePort declarationOf(const std::string& name) const {
    for (const auto* ports : {&graph_.inputPorts, &graph_.innerPorts, &graph_.outputPorts}) {
      for (const FilePort& declared : *ports) {
        if (declared.port.name == name) return declared;
      }
    }
    FilePort undeclared{{.name = name, .ranked = false}, DataType::FLOAT};
    for (const StoredTensor* initializer : graph_.initializers) {
      if (initializer->name == name) return {undeclared.port, initializer->type};
    }
    for (const FileNode& node : graph_.nodes) {
      if (std::ranges::count(node.outputNames, name)) return undeclared;
    }
    fail(Code::InvalidInput, "`inputs` names '{}', but the model has no tensor of that name", name);
  }

  void defineOutputs(int index, int cutCount) {
    FileNode& node = graph_.nodes[index];
    for (const std::string_view name : node.outputNames) {
      const int taken = lookUp(names_, name);
      if (!name.empty() && taken >= cutCount) blame(node, text("its output '{}' is defined elsewhere too", name));
      node.outputs.push_back(name.empty() || taken != kNoSlot ? kNoSlot : define(name, index));
    }
  }

  void resolveInputs(FileNode& node) const {
    for (const std::string_view name : node.inputNames) {
      node.inputs.push_back(name.empty() ? kNoSlot : slotOf(name));
      if (!name.empty() && node.inputs.back() == kNoSlot) blame(node, text("nothing computes its input '{}'", name));
    }
    for (const Attribute& attribute : node.attributes) {
      if (!attribute.graph) continue;
      for (const int slot : Resolver(*attribute.graph, root_, this).resolve()) node.captures.push_back(slot);
    }
  }

  Axes& addProducers(const Slots& slots, Axes& nodes) const {
    for (const int slot : slots) {
      if (slot >= first_ && producers_[slot - first_] >= 0) nodes.push_back(producers_[slot - first_]);
    }
    return nodes;
  }

  Slots dropUnread(int cutCount) {
    Slots captures;
    Axes isRead(producers_.size());
    const auto read = [&](const Slots& slots) {
      for (const int slot : slots) {
        if (slot >= first_) isRead[slot - first_] = true;
        else if (slot != kNoSlot) captures.push_back(slot);
      }
    };
    read(graph_.outputs);
    for (const FileNode* node : graph_.order) {
      read(node->inputs);
      read(node->captures);
    }
    for (FileNode* node : graph_.order) {
      for (int& slot : node->outputs) {
        if (slot != kNoSlot && !isRead[slot - first_]) slot = kNoSlot;
      }
    }
    for (int input = sizeOf(graph_.inputs) - 1; cutCount > 0 && input >= cutCount; input--) {
      if (isRead[graph_.inputs[input]]) continue;
      graph_.inputs.erase(graph_.inputs.begin() + input);
      graph_.inputPorts.erase(graph_.inputPorts.begin() + input);
    }
    return captures;
  }

  FileGraph& graph_;
  FileGraph& root_;
  const Resolver* outer_;
  int first_;
  Index names_;
  Axes producers_;  ///< For each of the graph's own slots, the node that fills it, or -1.
};

/// Finds what lowers each node that is needed, and links the functions that they call.
class Binder {
 public:
  explicit Binder(File& file) : file_(file) {
    for (int i = 0; i < sizeOf(file.functions); i++) {
      const FileGraph& function = *file.functions[i];
      functions_[keyOf(function.domain, function.name, function.overload)] = i;
    }
  }

  Index bindModel(const std::vector<std::string>& cut) {
    bindRoot(*file_.main, cut);
    missing_.refuse();
    return std::move(counts_);
  }

 private:
  static constexpr int64_t kUnderWay = -1;

  static std::string keyOf(std::string_view domain, std::string_view name, std::string_view overload) {
    return text("{} {} {}", domain, name, overload);
  }

  void bindRoot(FileGraph& root, const std::vector<std::string>& cut) {
    Resolver(root, root, nullptr).resolve(cut);
    Index opsets;
    for (const Opset& opset : root.opsets) opsets[std::string(opset.domain)] = opset.version;
    check(lookUp(opsets, "") <= kNewestOpset, Code::Unsupported,
          "the model uses opset {}, and the newest that pulsify knows is {}; export it with that one",
          lookUp(opsets, ""), kNewestOpset);
    root.work = kUnderWay;
    root.work = bind(root, opsets) + sizeOf(root.slots) / kSlotsPerNode;
  }

  int64_t bind(const FileGraph& graph, const Index& opsets) {
    const Nesting nesting;
    int64_t work = 1;
    for (FileNode* node : graph.order) {
      work += bind(*node, opsets);
      check(work <= limits::kNodes, Code::Limit, "with its functions written out, the model has more than {} nodes",
            limits::kNodes);
    }
    return work;
  }

  int64_t bind(FileNode& node, const Index& opsets) {
    int64_t work = 1;
    node.origin = originOf(node);
    node.opset = lookUp(opsets, node.domain);
    counts_[node.origin->op]++;
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) work += bind(*attribute.graph, opsets);
    }
    if (const int index = lookUp(functions_, keyOf(node.domain, node.type, node.overload)); index >= 0) {
      node.function = file_.functions[index];
      if (node.function->work == kUnderWay) blame(node, "the function calls itself");
      if (node.function->work == 0) bindRoot(*node.function, {});
      return work + node.function->work;
    }
    node.known = findOperator(node.domain, node.type);
    if (!node.known) missing_.add(*node.origin);
    else if (node.opset < 1 && node.domain.empty()) blame(node, "the model imports no opset for it");
    return work;
  }

  /// Each call of a function clears its slots, and clearing this many costs about as much as lowering a node.
  static constexpr int kSlotsPerNode = 16;

  File& file_;
  Index functions_, counts_;
  MissingOperators missing_;
};

}  // namespace

std::map<std::string, int> link(File& file, const std::vector<std::string>& cut) { return Binder(file).bindModel(cut); }

}  // namespace pulsify::onnx
