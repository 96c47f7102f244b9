#include "engine/plan/packings.h"

#include "engine/base/limits.h"

namespace pulsify {

void Packings::rewind() {
  for (Entry& entry : entries_) entry.idlePlans++;
  std::erase_if(entries_, [](const Entry& entry) { return entry.idlePlans > limits::kCachedPlans; });
  next_ = 0;
}

std::shared_ptr<const void> Packings::find(std::vector<Tensor> sources, Ints how,
                                           const std::function<std::shared_ptr<const void>()>& pack) {
  constexpr size_t kMostSkipped = 16;
  for (const Tensor& source : sources) how.push_back(reinterpret_cast<intptr_t>(source.bytes().data()));
  for (size_t i = next_; i < std::min(entries_.size(), next_ + kMostSkipped); i++) {
    if (entries_[i].how != how) continue;
    entries_[i].idlePlans = 0;
    next_ = i + 1;
    return entries_[i].packed;
  }
  return entries_
      .insert(entries_.begin() + static_cast<ptrdiff_t>(next_++), {std::move(sources), std::move(how), pack()})
      ->packed;
}

}  // namespace pulsify
