// What every importer checks of a file's graph before it lowers any of it.
#pragma once

#include <functional>
#include <map>

#include "engine/base/error.h"
#include "engine/base/integers.h"

namespace pulsify {

/// The nodes that `roots` depend on, each after those in its `needs`, and otherwise in the file's order. The time is
/// linear and no stack is used. A cycle is blamed on one of its nodes.
Axes runningOrder(const std::vector<Axes>& needs, const Axes& roots, const std::function<Origin(int)>& originOf);

/// Collects the operators that an importer lacks, so that one error can name them all.
class MissingOperators {
 public:
  void add(const Origin& origin);
  /// Throws Code::Unsupported if there are any.
  void refuse() const;

 private:
  std::map<std::string, int> counts_;
  std::vector<Blame> firstUses_;
};

/// Counts one level of subgraphs, functions or embedded models while it lives, and throws past limits::kNesting.
class Nesting {
 public:
  Nesting();
  Nesting(Nesting&&) = delete;
  ~Nesting();
};

}  // namespace pulsify
