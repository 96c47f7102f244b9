#include "engine/model/plan_cache.h"

#include <algorithm>

#include "engine/base/limits.h"
#include "engine/compose/tracer.h"
#include "engine/import/options.h"
#include "engine/passes/passes.h"

namespace pulsify {

bool PlanCache::Entry::isFor(std::span<const Tensor> tensors, const Axes& outputs) const {
  return wanted == outputs && std::ranges::equal(inputs, tensors, [](const Fact& fact, const Tensor& tensor) {
           return fact.type == tensor.type() && std::ranges::equal(fact.dims, tensor.shape(), {}, &Dim::value);
         });
}

PlanCache::Entry PlanCache::prepare(std::span<const Tensor> inputs, const Axes& wanted) const {
  std::vector<Fact> facts;
  std::vector<Tensor> guards;
  Graph graph;
  {
    Tracer tracer(inputs);
    Builder builder(&tracer);
    Values values;
    for (size_t i = 0; i < inputs.size(); i++) {
      checkFits(file_.inputs[i], facts.emplace_back(inputs[i].type(), dimsOf(inputs[i].shape())));
      values.push_back(builder.input(facts[i]));
    }
    Values outputs = file_.lower(builder, values, wanted);
    outputs.insert(outputs.end(), tracer.guarded.begin(), tracer.guarded.end());
    guards = std::move(tracer.expected);
    graph = builder.finish(outputs);
  }
  return {std::move(facts), wanted, std::move(guards), DensePlan(optimise(simplify(std::move(graph))))};
}

std::span<const Tensor> PlanCache::run(std::span<const Tensor> inputs, const Axes& wanted) {
  // Where guards fail, trying one more plan serves a switch between two modes; trying all would cost more than a new one.
  int tries = 2;
  for (auto entry = entries_.begin(); entry != entries_.end() && tries > 0; ++entry) {
    if (!entry->isFor(inputs, wanted)) continue;
    tries--;
    try {
      const std::span<const Tensor> results = entry->plan.run(inputs, arena_);
      if (!std::ranges::equal(results.subspan(wanted.size()), entry->guards)) continue;
      entries_.splice(entries_.begin(), entries_, entry);
      return results.first(wanted.size());
    } catch (const Error&) {
      // A plan for other values may reject these. If they are wrong in themselves, their own plan will say so.
      if (entry->guards.empty()) throw;
    }
  }
  if (size() == limits::kCachedPlans) entries_.pop_back();
  entries_.push_front(prepare(inputs, wanted));
  return entries_.front().plan.run(inputs, arena_).first(wanted.size());
}

}  // namespace pulsify
