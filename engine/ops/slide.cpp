#include "engine/ops/slide.h"

#include <algorithm>
#include <cmath>

#include "engine/base/integers.h"

namespace pulsify {
namespace {

using kernels::kPoints, kernels::Slide;

constexpr int kLanes = 4;
constexpr int kFloat = sizeof(float);
/// The share of the plain work below which the larger weights and rounding errors are worth it.
constexpr double kWorthwhile = 0.8;
/// A loop over time may be far shorter than planned for, so any other is better unless it costs this much more.
constexpr double kOtherLoopBonus = 1.4;
constexpr int kLeastTiles = 8;
constexpr int64_t kMostWeights = 1 << 22;

/// Estimates in vector instructions, for the work of one row, and of one tile.
double rowCost(int64_t depth, int64_t columns) {
  return static_cast<double>(ceilDiv(columns, kLanes) * (2 * depth + 10));
}

double tileCost(const Slide& slide, int64_t columns) {
  const int64_t transforms = 48 * sizeOf(slide.vectors) + ceilDiv(columns, kLanes) * (24 + 8 * slide.tileRows()) + 60;
  return kPoints * rowCost(slide.filterCount(), columns) + static_cast<double>(transforms);
}

/// The taps, whose offsets rise, in chains that are `step` apart.
std::vector<Axes> chainsOf(const std::vector<int32_t>& taps, int32_t step) {
  std::vector<Axes> chains;
  Axes chainOf(taps.size());
  for (int k = 0, before = 0; k < sizeOf(taps); k++) {
    while (taps[before] < taps[k] - step) before++;
    chainOf[k] = taps[before] == taps[k] - step ? chainOf[before] : sizeOf(chains);
    (chainOf[k] == sizeOf(chains) ? chains.emplace_back() : chains[chainOf[k]]).push_back(k);
  }
  return chains;
}

/// Cuts the chains into filters. False if one is too short, or if the filters' inputs do not fill vectors.
bool cutIntoFilters(Slide& slide, const std::vector<Axes>& chains, const std::vector<int32_t>& taps) {
  std::vector<Axes> startingAt(taps.size());
  for (const Axes& chain : chains) {
    if (sizeOf(chain) < slide.taps) return false;
    for (int fresh = 0; fresh < sizeOf(chain); fresh += slide.taps) {
      const int first = std::min(fresh, sizeOf(chain) - slide.taps);
      for (int i = first; i < first + slide.taps; i++) startingAt[chain[first]].push_back(i < fresh ? -1 : chain[i]);
    }
  }
  std::vector<int32_t> inputs;
  for (size_t k = 0; k < taps.size(); k++) {
    if (!startingAt[k].empty()) inputs.push_back(taps[k]);
    slide.filters.insert(slide.filters.end(), startingAt[k].begin(), startingAt[k].end());
  }
  for (int start = 0, end = 1; start < sizeOf(inputs); start = end++) {
    while (end < sizeOf(inputs) && inputs[end] == inputs[end - 1] + kFloat) end++;
    if (end - start < kLanes) return false;
    for (int i = start; i < end; i += kLanes)
      slide.vectors.push_back({inputs[std::min(i, end - kLanes)], std::min(i, end - kLanes)});
  }
  return true;
}

}  // namespace

std::optional<Slide> findSlide(const kernels::Product& product, int32_t frames) {
  const std::vector<int32_t>& taps = product.taps;
  using enum kernels::ProductMode;
  const bool isOneMatrix = (product.mode == Matrix || product.mode == Sparse) && product.batches[0].length(frames) == 1;
  if (!isOneMatrix || product.packed->density < 0.75 ||
      std::ranges::adjacent_find(taps, std::greater_equal()) != taps.end())
    return {};
  double rows = 1;
  for (const kernels::Loop& loop : product.rows) rows *= loop.length(frames);

  const double plain = rowCost(sizeOf(taps), product.columns);
  double least = INFINITY;
  std::optional<Slide> best;
  for (int loop = 0; loop < sizeOf(product.rows); loop++) {
    const int32_t stride = product.rows[loop].strides[1], length = product.rows[loop].length(frames);
    if (stride <= 0) continue;
    const auto next =
        std::ranges::find_if(taps, [&](int32_t tap) { return tap > taps[0] && (tap - taps[0]) % stride == 0; });
    if (next == taps.end()) continue;
    const std::vector<Axes> chains = chainsOf(taps, *next - taps[0]);
    for (int count = 2; count <= 5; count++) {
      Slide slide{loop, (*next - taps[0]) / stride, count};
      if (slide.dilation > length / slide.tileRows() || !cutIntoFilters(slide, chains, taps)) continue;
      const int32_t covered = slide.covered(length);
      const auto tiles = static_cast<double>(ceilDiv(covered, slide.tileRows()));
      const auto blocks = static_cast<double>(ceilDiv(covered, slide.tileRows() * slide.dilation));
      const double cost =
          (blocks * slide.dilation * tileCost(slide, product.columns) + (length - covered) * plain) / length;
      const double ranked = product.rows[loop].perFrame ? cost * kOtherLoopBonus : cost;
      if (cost >= kWorthwhile * plain || ranked >= least || tiles * rows / length < kLeastTiles) continue;
      if (int64_t{kPoints} * slide.filterCount() * product.columns > kMostWeights) continue;
      least = ranked;
      best = std::move(slide);
    }
  }
  return best;
}

}  // namespace pulsify
