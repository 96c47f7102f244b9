#include "engine/import/structure.h"

#include "engine/base/limits.h"

namespace pulsify {
namespace {

Axes depthFirst(const std::vector<Axes>& needs, const Axes& roots, const std::function<Origin(int)>& originOf) {
  constexpr int kUnseen = -1, kDone = -2;
  Axes progress(needs.size(), kUnseen);  // For a node on the path, how many of its needs have been followed.
  Axes order, path;
  const auto enter = [&](int node) {
    if (progress[node] == kDone) return;
    if (progress[node] != kUnseen) {
      Error error(Code::InvalidModel, "it depends on its own output, and a graph may have no cycle");
      error.attribute(originOf(node));
      throw error;
    }
    progress[node] = 0;
    path.push_back(node);
  };
  for (const int root : roots) {
    for (enter(root); !path.empty();) {
      const int node = path.back();
      if (progress[node] < sizeOf(needs[node])) {
        enter(needs[node][progress[node]++]);
      } else {
        progress[node] = kDone;
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

int depth = 0;

}  // namespace

Axes runningOrder(const std::vector<Axes>& needs, const Axes& roots, const std::function<Origin(int)>& originOf) {
  Axes isNeeded(needs.size()), needed;
  for (const int node : depthFirst(needs, roots, originOf)) isNeeded[node] = true;
  for (int node = 0; node < sizeOf(needs); node++) {
    if (isNeeded[node]) needed.push_back(node);
  }
  return depthFirst(needs, needed, originOf);
}

void MissingOperators::add(const Origin& origin) {
  if (counts_[origin.op]++ == 0) firstUses_.push_back({origin, "the operator is not supported"});
}

void MissingOperators::refuse() const {
  if (firstUses_.empty()) return;
  std::string list;
  for (const Blame& use : firstUses_) {
    const int others = counts_.at(use.origin.op) - 1;
    list += text(others ? "{}{} (node '{}' and {} more)" : "{}{} (node '{}')", list.empty() ? "" : ", ", use.origin.op,
                 use.origin.node, others);
  }
  Error error(Code::Unsupported,
              text("the model uses operators that pulsify lacks: {}. Export it without them or, if they come first, "
                   "cut them off with the `inputs` option",
                   list));
  error.blame = firstUses_;
  throw error;
}

Nesting::Nesting() {
  check(depth <= limits::kNesting, Code::Limit, "subgraphs and functions are nested more than {} deep",
        limits::kNesting);
  depth++;
}

Nesting::~Nesting() { depth--; }

}  // namespace pulsify
