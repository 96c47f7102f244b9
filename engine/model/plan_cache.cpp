#include "engine/model/plan_cache.h"

#include <algorithm>

#include "engine/base/limits.h"
#include "engine/compose/tracer.h"
#include "engine/import/options.h"
#include "engine/passes/passes.h"

namespace pulsify {
namespace {

bool isFixed(const Port& port) {
  return port.ranked && std::ranges::all_of(port.dims, [](const DeclaredDim& dim) { return dim.size >= 0; });
}

}  // namespace

bool PlanCache::Entry::isFor(std::span<const Tensor> tensors, const Axes& outputs) const {
  return wanted == outputs && std::ranges::equal(inputs, tensors, [](const Fact& fact, const Tensor& tensor) {
           return fact.type == tensor.type() && std::ranges::equal(fact.dims, tensor.shape(), {}, &Dim::value);
         });
}

Graph PlanCache::lower(std::span<const Tensor> inputs, const Axes& wanted, Tracer& tracer) const {
  Builder builder(&tracer);
  Values values;
  for (const Tensor& input : inputs) values.push_back(builder.input({input.type(), dimsOf(input.shape())}));
  try {
    Values outputs = file_.lower(builder, values, wanted);
    outputs.insert(outputs.end(), tracer.guarded.begin(), tracer.guarded.end());
    return builder.finish(outputs);
  } catch (Error& error) {
    // Where the caller had no choice of shapes, a misfit is the file's fault.
    if (error.code == Code::InvalidInput && tracer.guarded.empty() && std::ranges::all_of(file_.inputs, isFixed))
      error.code = Code::InvalidModel;
    throw;
  }
}

std::optional<int64_t> PlanCache::lengthOf(const std::vector<Fact>& inputs, const Axes& wanted) {
  if (const auto length = anyLength_ ? anyLength_->lengthOf(inputs, wanted) : std::nullopt) return length;
  if (entries_.empty() || entries_.front().wanted != wanted || !entries_.front().guards.empty()) return {};
  std::optional<AnyLength> found = AnyLength::between(file_, wanted, entries_.front().inputs, inputs);
  if (!found) return {};
  anyLength_ = std::move(found);
  return anyLength_->lengthOf(inputs, wanted);
}

std::span<const Tensor> PlanCache::runAnew(std::span<const Tensor> inputs, const Axes& wanted) {
  std::vector<Fact> facts;
  for (size_t i = 0; i < inputs.size(); i++)
    checkFits(file_.inputs[i], facts.emplace_back(inputs[i].type(), dimsOf(inputs[i].shape())));
  const std::optional<int64_t> length = lengthOf(facts, wanted);
  if (StreamedRun* stream = length ? anyLength_->streamFor(*length) : nullptr) return stream->run(inputs, *length);

  if (size() == limits::kCachedPlans) entries_.pop_back();
  // Most models only ever need one plan, and sharing takes memory.
  Packings* packings = entries_.empty() ? nullptr : &packings_;
  packings_.age();
  Tracer tracer(inputs, packings);
  std::optional<WholePlan> plan = length ? anyLength_->planFor(*length, packings) : std::nullopt;
  if (!plan) plan.emplace(DensePlan(optimise(simplify(lower(inputs, wanted, tracer))), packings));
  entries_.push_front({std::move(facts), wanted, std::move(tracer.expected), *std::move(plan)});
  return entries_.front().plan.run(inputs, arena_).first(wanted.size());
}

std::span<const Tensor> PlanCache::run(std::span<const Tensor> inputs, const Axes& wanted) {
  // Where guards fail, a second try serves a switch between two modes. More would cost as much as a new plan.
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
  return runAnew(inputs, wanted);
}

}  // namespace pulsify
