#include "engine/import/tensorflow/link.h"

#include <algorithm>
#include <charconv>

#include "engine/base/limits.h"
#include "engine/import/structure.h"
#include "engine/import/tensorflow/dilation.h"
#include "engine/import/tensorflow/formats.h"
#include "engine/import/tensorflow/loop.h"
#include "engine/import/tensorflow/operation.h"

namespace pulsify::tensorflow {
namespace {

/// The rate of the samples that stand in for a DecodeWav. The graph itself does not say.
constexpr int kWavRate = 16000;
/// Before this version a placeholder with no dims had an unknown shape, and was not a scalar.
constexpr int kScalarPlaceholders = 22;
constexpr std::string_view kFed = "Placeholder PlaceholderV2 DecodeWav";
constexpr int kOutside = -1;

Type typeOfOutput(const FileNode& node, int port) {
  if (node.is("DecodeWav")) return port == 0 ? Type::Float32 : Type::Int32;
  if (port == 1 && node.is("TopKV2 Merge")) return Type::Int32;
  if (node.is("Equal NotEqual Less LessEqual Greater GreaterEqual IsNan LogicalAnd LogicalOr LogicalNot All Any")) {
    return Type::Bool;
  }
  for (const char* attribute : {"DstT", "out_type", "output_type", "Tout", "dtype", "element_dtype", "Tparams"}) {
    if (node.find(attribute)) return typeOf(node.integer(attribute));
  }
  if (node.is("Shape ShapeN Size Rank")) return Type::Int32;
  if (node.is("ArgMin ArgMax")) return Type::Int64;
  if (node.is("ResizeBilinear ComplexAbs Real Imag")) return Type::Float32;
  const Ints types = node.integers(node.is("Range") ? "Tidx" : "T");
  if (types.empty()) return node.is("Range") ? Type::Int32 : Type::Float32;
  return typeOf(types[std::min(port, sizeOf(types) - 1)]);
}

class Linker {
 public:
  Linker(File& file, Frontend& model) : file_(file), model_(model) {}

  Linked run(const std::vector<std::string>& cut) {
    resolveNames();
    findOutputs();
    cutAt(cut);
    bypassDecoders();
    restoreDilations(file_);
    collapseLoops(file_);
    keepBranchGuards();
    const Axes order = neededInOrder();
    findOperators(order);
    sortIntoLoops(order);
    model_.metadata["infer_outputs"] = "1";
    return std::move(linked_);
  }

 private:
  /// "node" or "node:port". The node is -1 if there is none.
  Edge edgeNamed(std::string_view name) const {
    const size_t colon = std::min(name.find(':'), name.size());
    const auto found = names_.find(std::string(name.substr(0, colon)));
    Edge edge{found == names_.end() ? -1 : found->second};
    if (colon == name.size()) return edge;
    const char* last = name.data() + name.size();
    const auto [end, error] = std::from_chars(name.data() + colon + 1, last, edge.port);
    return end == last && error == std::errc() && edge.port >= 0 ? edge : Edge{-1};
  }

  void resolveNames() {
    for (int index = 0; index < sizeOf(file_.nodes); index++) {
      const FileNode& node = file_.nodes[index];
      names_[std::string(node.name)] = index;
      if (sizeOf(names_) == index) node.refuse(Code::InvalidModel, "another node has the same name");
      model_.operators[std::string(node.op)]++;
    }
    for (FileNode& node : file_.nodes) {
      for (const std::string_view name : node.inputNames) {
        const bool isControl = name.starts_with('^');
        const Edge edge = edgeNamed(name.substr(isControl));
        if (edge.node < 0) node.refuse(Code::InvalidModel, text("it reads '{}', which is not in the graph", name));
        if (isControl) {
          node.guards.push_back(edge.node);
        } else {
          node.inputs.push_back(edge);
        }
      }
    }
  }

  Port portOf(Edge edge) const {
    const FileNode& node = file_.nodes[edge.node];
    Port port{text(edge.port ? "{}:{}" : "{}", node.name, edge.port), Type::Float32, {}, false};
    try {
      port.type = typeOfOutput(node, edge.port);
      if (node.is("Placeholder PlaceholderV2 PlaceholderWithDefault") && node.find("shape")) {
        port.ranked = true;
        readShape(node.string("shape"), port);
        if (port.dims.empty() && file_.producer < kScalarPlaceholders) port.ranked = false;
      }
    } catch (Error& error) {
      error.attribute(node.origin());
      throw;
    }
    if (node.is("DecodeWav")) {
      port.ranked = true;
      for (const char* size : {"desired_samples", "desired_channels"}) {
        if (edge.port == 0) port.dims.emplace_back(std::max<int64_t>(node.integer(size, -1), -1));
      }
    }
    return port;
  }

  void findOutputs() {
    Axes isRead(file_.nodes.size());
    for (const FileNode& node : file_.nodes) {
      for (const Edge input : node.inputs) isRead[input.node] = true;
      for (const int guard : node.guards) isRead[guard] = true;
    }
    for (int index = 0; index < sizeOf(file_.nodes); index++) {
      const FileNode& node = file_.nodes[index];
      if (isRead[index] || node.is("Const Placeholder PlaceholderV2 NoOp Assert")) continue;
      const int64_t count = node.is("TopKV2") ? 2 : node.integer(node.is("Unpack") ? "num" : "num_split", 1);
      if (count > limits::kParts) node.refuse(Code::Limit, text("it has {} outputs", count));
      for (int port = 0; port < count; port++) linked_.outputs.push_back({index, port});
    }
    check(!linked_.outputs.empty(), Code::InvalidModel, "the graph has no outputs");
  }

  /// Gives the readers of each cut tensor a new placeholder in its stead.
  void cutAt(const std::vector<std::string>& cut) {
    std::vector<Edge> edges;
    for (const std::string& name : cut) {
      const Edge edge = edgeNamed(name);
      check(edge.node >= 0, Code::InvalidInput, "the graph has no tensor '{}' to cut at", name);
      check(!std::ranges::contains(edges, edge), Code::InvalidInput, "`inputs` has '{}' twice", name);
      edges.push_back(edge);
      linked_.inputs.push_back(file_.add({.op = "Input", .given = true}));
      model_.inputs.push_back(portOf(edge));
      model_.inputs.back().name = name;
    }
    const auto redirect = [&](Edge& edge) {
      const auto found = std::ranges::find(edges, edge);
      if (found != edges.end()) edge = {linked_.inputs[found - edges.begin()]};
    };
    for (FileNode& node : file_.nodes) std::ranges::for_each(node.inputs, redirect);
    for (Edge& output : linked_.outputs) {
      model_.outputs.push_back(portOf(output));
      redirect(output);
    }
  }

  /// Marks the nodes that the caller feeds. A DecodeWav is one, and its second output becomes a constant.
  void bypassDecoders() {
    rate_ = file_.add({.op = "Const", .decoded = Tensor::scalar(Type::Int32, kWavRate)});
    for (FileNode& node : file_.nodes) {
      if (node.is(kFed)) {
        node.given = true;
        node.inputs.clear();
      }
      for (Edge& input : node.inputs) {
        if (input.port == 1 && file_.nodes[input.node].is("DecodeWav")) input = {rate_};
      }
    }
  }

  /// Control inputs order side effects, which inference has none of. They matter only to a constant in a branch,
  /// which has no other input to tell it that the branch was not taken.
  void keepBranchGuards() {
    for (FileNode& node : file_.nodes) {
      std::erase_if(node.guards, [&](int guard) {
        return !node.is("Const NoOp") || !file_.nodes[file_.source({guard}).node].is("Switch NoOp") ||
               file_.nodes[guard].is("Switch");
      });
    }
  }

  Axes neededInOrder() {
    for (const FileNode& node : file_.nodes) {
      Axes& needs = needs_.emplace_back(node.guards);
      for (const Edge input : node.inputs) needs.push_back(input.node);
      if (node.loop) needs.append_range(node.loop->roots());
    }
    Axes roots;
    for (const Edge output : linked_.outputs) roots.push_back(output.node);
    return runningOrder(needs_, roots, [&](int node) { return file_.nodes[node].origin(); });
  }

  /// Graphs often keep a branch that only training takes. What is missing there is reported if it is ever taken.
  void findOperators(const Axes& order) {
    MissingOperators missing;
    Axes inBranch(file_.nodes.size());
    for (const int index : order) {
      FileNode& node = file_.nodes[index];
      if (node.is("Variable VariableV2 VarHandleOp")) node.refuse(Code::Unsupported, notFrozen("it is a variable"));
      for (const int need : needs_[index]) inBranch[index] |= inBranch[need];
      if (node.is("Switch Merge")) inBranch[index] = node.is("Switch");
      if (node.given || node.loop) continue;
      node.known = findOperator(node);
      if (!node.known && !inBranch[index]) missing.add(node.origin());
      if (index == rate_) model_.metadata["sample_rate"] = text("{}", kWavRate);
    }
    missing.refuse();
  }

  /// For each node, the innermost loop that holds it, or kOutside.
  Axes findOwners(const Axes& order) const {
    constexpr int kUnknown = -2;
    Axes owners(file_.nodes.size(), kUnknown);
    const auto claim = [&](int node, int owner) {
      if (owners[node] != kUnknown && owners[node] != owner) {
        file_.nodes[node].refuse(Code::InvalidModel, "it is read both inside a loop and outside it");
      }
      owners[node] = owner;
    };
    for (const Edge output : linked_.outputs) claim(output.node, kOutside);
    for (auto index = order.rbegin(); index != order.rend(); ++index) {
      const FileNode& node = file_.nodes[*index];
      const int outer = sizeOf(node.guards) + sizeOf(node.inputs);
      for (int i = 0; i < sizeOf(needs_[*index]); i++) claim(needs_[*index][i], i < outer ? owners[*index] : *index);
    }
    return owners;
  }

  void sortIntoLoops(const Axes& order) {
    const Axes owners = findOwners(order);
    for (const int index : order) {
      FileNode& node = file_.nodes[index];
      for (const int guard : node.guards) node.varies |= file_.nodes[guard].varies;
      for (const Edge input : node.inputs) node.varies |= file_.nodes[input.node].varies;
      if (node.is(kFed) && owners[index] == kOutside) {
        linked_.inputs.push_back(index);
        model_.inputs.push_back(portOf({index}));
      }
      if (node.given) continue;
      Loop* loop = owners[index] == kOutside ? nullptr : file_.nodes[owners[index]].loop.get();
      (!loop ? linked_.order : node.varies ? loop->eachTurn : loop->once).push_back(index);
    }
  }

  File& file_;
  Frontend& model_;
  Linked linked_;
  std::map<std::string, int> names_;
  std::vector<Axes> needs_;  ///< For each node its guards, its inputs, then what is inside its loop.
  int rate_ = 0;
};

}  // namespace

Linked link(File& file, const std::vector<std::string>& cut, Frontend& model) { return Linker(file, model).run(cut); }

}  // namespace pulsify::tensorflow
