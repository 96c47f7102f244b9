#include "engine/plan/packings.h"

#include "engine/base/hash.h"
#include "engine/base/limits.h"

namespace pulsify {

void Packings::age() {
  for (auto bucket = alike_.begin(); bucket != alike_.end();) {
    for (Entry& entry : bucket->second) entry.idlePlans++;
    std::erase_if(bucket->second, [](const Entry& entry) { return entry.idlePlans > limits::kCachedPlans; });
    bucket = bucket->second.empty() ? alike_.erase(bucket) : std::next(bucket);
  }
}

std::shared_ptr<const void> Packings::find(std::vector<Tensor> sources, Ints how,
                                           const std::function<std::shared_ptr<const void>()>& pack) {
  Hash hash;
  for (const Tensor& source : sources) hash.mix(source);
  for (const int64_t number : how) hash.mix(number);
  std::vector<Entry>& alike = alike_[hash.value];
  for (Entry& entry : std::span(alike).last(std::min(sizeOf(alike), kMostCompared))) {
    if (entry.how != how || entry.sources != sources) continue;
    entry.idlePlans = 0;
    return entry.packed;
  }
  return alike.emplace_back(std::move(sources), std::move(how), pack()).packed;
}

}  // namespace pulsify
