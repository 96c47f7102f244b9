// Weights in the form that their kernels read, kept so that all the plans of one model share them.
//
// They are known by their values, since each lowering of a model computes its weights anew.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "engine/base/tensor.h"

namespace pulsify {

class Packings {
 public:
  /// Call before each plan. It drops what the last few plans have not asked for.
  void age();

  /// What `pack` makes of `sources`, which is all told by `how`.
  std::shared_ptr<const void> find(std::vector<Tensor> sources, Ints how,
                                   const std::function<std::shared_ptr<const void>()>& pack);

 private:
  struct Entry {
    std::vector<Tensor> sources;
    Ints how;
    std::shared_ptr<const void> packed;
    int idlePlans = 0;
  };

  std::unordered_map<uint64_t, std::vector<Entry>> alike_;
};

}  // namespace pulsify
