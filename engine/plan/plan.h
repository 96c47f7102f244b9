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
  Call call{};
  /// A kernel that needs only its loops is called directly, and any other through `run`.
  kernels::Kernel direct = nullptr;
  kernels::Nest nest;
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
  /// Steps point into their plan's table of buffers, so a plan is not copied.
  Plan() = default;
  Plan(Plan&&) = default;
  Plan& operator=(Plan&&) = default;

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

  /// An operand of a step, and where it lies.
  struct Use {
    int32_t step, operand;
    Location at;
  };

  void resolve(const std::vector<Use>& uses);

  std::vector<Step> steps_;
  std::vector<Use> boundUses_, ownUses_;  ///< Those of the buffers that callers bind, and all others.
  std::vector<std::byte*> buffers_;
  std::vector<Location> scratch_;  ///< Each buffer that lies in the arena, and its offset there.
  std::vector<Tensor> constants_;
  std::vector<std::byte> firstState_;
  std::optional<std::byte*> arena_;  ///< What `ownUses_` are resolved for.
  int64_t arenaBytes_ = 0;
  bool mayFail_ = false;
  bool timed_ = false;
};

}  // namespace pulsify
