#include "engine/import/tensorflow/loop.h"

#include "engine/base/limits.h"

namespace pulsify::tensorflow {
namespace {

using enum Loop::Role;

void becomeGiven(FileNode& node) {
  node.given = true;
  node.inputs.clear();
}

class Collapser {
 public:
  explicit Collapser(File& file) : file_(file), places_(file.nodes.size()) {}

  void run() {
    // Each step needs the one before it to have seen every node.
    for (const auto step : {&Collapser::addSwitched, &Collapser::addEntered, &Collapser::bypass, &Collapser::classify,
                            &Collapser::addUses}) {
      for (int index = 0; index < sizeOf(file_.nodes); index++) (this->*step)(index, file_.nodes[index]);
    }
  }

 private:
  /// Where a node that holds a variable, or switches it, has that variable.
  struct Place {
    int loop = -1;
    int variable = 0;
  };

  /// The operand of `node`, if it has that many, and that is of one of `ops`.
  FileNode* operand(const FileNode& node, int input, std::string_view ops) const {
    FileNode* found = input < sizeOf(node.inputs) ? &file_.nodes[node.inputs[input].node] : nullptr;
    return found && found->is(ops) ? found : nullptr;
  }

  Loop& loopAt(int index) const { return *file_.nodes[index].loop; }

  void addVariable(int loop, const Loop::Variable& variable, Edge first) {
    places_[variable.node] = {loop, sizeOf(loopAt(loop).variables)};
    loopAt(loop).variables.push_back(variable);
    file_.nodes[loop].inputs.push_back(first);
    becomeGiven(file_.nodes[variable.node]);
  }

  void addSwitched(int index, FileNode& node) {
    FileNode* head = node.is("Switch") ? operand(node, 1, "LoopCond") : nullptr;
    if (!head) return;
    const FileNode* merge = operand(node, 0, "Merge");
    const FileNode* enter = merge ? operand(*merge, 0, "Enter") : nullptr;
    const FileNode* back = merge ? operand(*merge, 1, "NextIteration") : nullptr;
    if (!enter || !back || enter->inputs.empty() || back->inputs.empty() || (!head->loop && head->inputs.empty())) {
      node.refuse(Code::InvalidModel, "it switches no variable of its loop");
    }
    const int loop = node.inputs[1].node;
    if (!head->loop) {
      head->loop = std::make_shared<Loop>();
      head->loop->bounds = {{-1, head->inputs[0]}};  // The whole condition, until `addBounds` takes it apart.
      head->inputs.clear();
      frames_[std::string(enter->string("frame_name"))] = loop;
    }
    addVariable(loop, {node.inputs[0].node, State, back->inputs[0]}, enter->inputs[0]);
    places_[index] = places_[node.inputs[0].node];
  }

  void addEntered(int index, FileNode& node) {
    if (!node.is("Enter") || !node.flag("is_constant") || node.inputs.empty()) return;
    const auto frame = frames_.find(std::string(node.string("frame_name")));
    if (frame != frames_.end()) addVariable(frame->second, {index, Fixed}, node.inputs[0]);
  }

  /// Points the readers of a loop's Switch at the variable, or, for an Exit, at its last value.
  void bypass(int, FileNode& node) {
    const auto skipSwitch = [&](Edge& edge) {
      const auto [loop, variable] = places_[edge.node];
      if (loop < 0 || !file_.nodes[edge.node].is("Switch")) return;
      edge = edge.port == 0 ? Edge{loop, variable} : Edge{loopAt(loop).variables[variable].node};
    };
    for (Edge& input : node.inputs) skipSwitch(input);
    if (node.is("Exit")) node.op = "Identity";
    if (!node.loop) return;
    for (Loop::Variable& variable : node.loop->variables) {
      if (variable.role != Fixed) skipSwitch(variable.next);
    }
  }

  bool isOne(Edge edge) const {
    const Tensor* value = file_.constant(edge);
    return value && !isFloat(value->type()) && value->rank() == 0 && value->integer(0) == 1;
  }

  void classify(int, FileNode& node) {
    if (!node.loop) return;
    for (Loop::Variable& variable : node.loop->variables) {
      if (variable.role == Fixed) continue;
      const FileNode& next = file_.nodes[file_.source(variable.next).node];
      const auto reads = [&](int input) {
        return input < sizeOf(next.inputs) && file_.source(next.inputs[input]).node == variable.node;
      };
      if (&next == &file_.nodes[variable.node]) {
        variable.role = Fixed;
      } else if (next.is("Add AddV2") && next.inputs.size() == 2 && reads(0) && isOne(next.inputs[1])) {
        variable.role = Counter;
      } else if (next.is("TensorArrayWriteV3") ? reads(3) : next.is("TensorListSetItem") && reads(0)) {
        if (next.inputs.size() >= 3) variable = {variable.node, Output, next.inputs[2], file_.source(next.inputs[1])};
      }
      file_.nodes[variable.node].varies = variable.role != Fixed;
    }
  }

  /// The place of the variable that `edge` is, if it has this role.
  Place placeOf(Edge edge, Loop::Role role) const {
    const Place place = places_[file_.source(edge).node];
    return place.loop >= 0 && loopAt(place.loop).variables[place.variable].role == role ? place : Place{};
  }

  void addBounds(int index, Loop& loop) {
    std::vector<Edge> terms{loop.bounds[0].limit};
    loop.bounds.clear();
    for (int i = 0; i < sizeOf(terms); i++) {
      const FileNode& term = file_.nodes[file_.source(terms[i]).node];
      const bool isPair = term.inputs.size() == 2 && i < limits::kNesting;
      const Place counter = isPair && term.is("Less") ? placeOf(term.inputs[0], Counter) : Place{};
      if (counter.loop == index) {
        loop.bounds.push_back({counter.variable, term.inputs[1]});
      } else if (isPair && term.is("LogicalAnd")) {
        terms.insert(terms.end(), term.inputs.begin(), term.inputs.end());
      } else {
        loop.counted = false;
      }
    }
  }

  void addUses(int index, FileNode& node) {
    if (node.loop) addBounds(index, *node.loop);
    if (!node.is("TensorArrayReadV3 TensorListGetItem") || node.inputs.size() != 3) return;
    const Edge array = node.inputs[node.is("TensorArrayReadV3") ? 2 : 0];
    const Place counter = placeOf(node.inputs[1], Counter), source = placeOf(array, Fixed);
    if (counter.loop < 0 || source.loop != counter.loop) return;
    loopAt(counter.loop).reads.push_back({index, source.variable, counter.variable});
    becomeGiven(node);
    node.varies = true;
  }

  File& file_;
  std::vector<Place> places_;
  std::map<std::string, int> frames_;
};

}  // namespace

Axes Loop::roots() const {
  Axes nodes;
  for (const Variable& variable : variables) {
    nodes.push_back(variable.node);
    if (variable.role == State || variable.role == Output) nodes.push_back(variable.next.node);
    if (variable.role == Output) nodes.push_back(variable.index.node);
  }
  for (const Read& read : reads) nodes.push_back(read.node);
  for (const Bound& bound : bounds) nodes.push_back(bound.limit.node);
  return nodes;
}

void collapseLoops(File& file) { Collapser(file).run(); }

}  // namespace pulsify::tensorflow
