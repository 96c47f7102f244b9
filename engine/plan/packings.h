// Weights in the form that their kernels read, kept so that the plans of one graph for other lengths share them.
//
// Such plans ask for the same things in the same order, so the n-th request is compared with the n-th of the last plan.
#pragma once

#include <functional>
#include <memory>

#include "engine/base/tensor.h"

namespace pulsify {

class Packings {
 public:
  /// Call before each plan.
  void rewind() { next_ = 0; }

  /// What `pack` makes of `sources`, which is all told by `how`.
  std::shared_ptr<const void> find(std::vector<Tensor> sources, Ints how,
                                   const std::function<std::shared_ptr<const void>()>& pack) {
    if (next_ == entries_.size()) entries_.emplace_back();
    for (const Tensor& source : sources) how.push_back(reinterpret_cast<intptr_t>(source.bytes().data()));
    if (Entry& entry = entries_[next_]; !entry.packed || entry.how != how)
      entry = {std::move(sources), std::move(how), pack()};
    return entries_[next_++].packed;
  }

 private:
  struct Entry {
    std::vector<Tensor> sources;  ///< Kept, so that their addresses stand for them.
    Ints how;
    std::shared_ptr<const void> packed;
  };

  std::vector<Entry> entries_;
  size_t next_ = 0;
};

}  // namespace pulsify
