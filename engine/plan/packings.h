// Weights in the form that their kernels read, kept so that the plans of one graph for other lengths share them.
//
// Such plans ask for nearly the same things in the same order, so a search starts behind the last entry that was found.
#pragma once

#include <functional>
#include <memory>

#include "engine/base/tensor.h"

namespace pulsify {

class Packings {
 public:
  /// Call before each plan. It drops what the last few plans have not asked for.
  void rewind();

  /// What `pack` makes of `sources`, which is all told by `how`.
  std::shared_ptr<const void> find(std::vector<Tensor> sources, Ints how,
                                   const std::function<std::shared_ptr<const void>()>& pack);

 private:
  struct Entry {
    std::vector<Tensor> sources;  ///< Kept, so that their addresses stand for them.
    Ints how;
    std::shared_ptr<const void> packed;
    int idlePlans = 0;
  };

  std::vector<Entry> entries_;
  size_t next_ = 0;
};

}  // namespace pulsify
