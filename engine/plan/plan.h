// A flat list of prepared kernel calls. Running one involves no shape logic, look-up or allocation.
#pragma once

#include "engine/base/error.h"
#include "engine/plan/view.h"

namespace pulsify {

/// What a step is given when it runs.
struct Call {
  kernels::Pointers operands;
  int32_t frames;
  std::byte* const* buffers;

  std::byte* address(Location location) const { return buffers[location.buffer] + location.offset; }
};

class Plan;

struct Step {
  std::array<Location, kernels::kOperands> operands{};
  std::function<void(const Call&)> run;

  // For errors and profiles.
  const char* kernel = "";
  std::shared_ptr<const Origin> origin;
  double multiplies = 0;  ///< For one frame, in a stream.
  std::shared_ptr<Plan> body;
  double seconds = 0;  ///< These two add up while the plan is timed.
  double frames = 0;
};

class Plan {
 public:
  /// Says where an input, an output or the state lies, until it is said again.
  void bind(int buffer, const std::byte* address) { buffers_[buffer] = const_cast<std::byte*>(address); }
  /// `arena` has `arenaBytes()`, and holds nothing between runs.
  void run(std::byte* arena, int32_t frames);

  int64_t arenaBytes() const { return arenaBytes_; }
  /// Whether a step may reject a value.
  bool mayFail() const { return mayFail_; }
  double multiplies() const;

  /// The buffer of the state that a stream carries from run to run, and its content at the start.
  static constexpr int kState = 0;
  std::span<const std::byte> firstState() const { return firstState_; }

  /// Starts or stops timing each step, from zero.
  void setTimed(bool timed);
  const std::vector<Step>& steps() const { return steps_; }

 private:
  friend class Planner;

  std::vector<Step> steps_;
  std::vector<std::byte*> buffers_;
  std::vector<Location> scratch_;  ///< Each buffer that lies in the arena, and its offset there.
  std::vector<Tensor> constants_;
  std::vector<std::byte> firstState_;
  std::byte* arena_ = nullptr;
  int64_t arenaBytes_ = 0;
  bool mayFail_ = false;
  bool timed_ = false;
};

}  // namespace pulsify
