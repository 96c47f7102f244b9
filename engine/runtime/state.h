// All that one session owns: its queues, its readers' positions, its controls and its carried state.
//
// A queue is a plain array, so that a window over it is a view with strides, like any other. When enough of its front
// is read, the rest moves down; that costs less than one copy a frame however long the history is.
#pragma once

#include "engine/runtime/schedule.h"

namespace pulsify {

struct SessionState {
  explicit SessionState(Schedule& schedule);
  SessionState(SessionState&&) = delete;
  ~SessionState();

  /// What a session of this schedule costs.
  static int64_t bytesOf(const Schedule& schedule);

  /// Makes this the session that may use the schedule's loans. The last one takes its frames home.
  void activate();
  void copyFrom(const SessionState& other);
  void restart();

  int64_t written(int queue) const { return queues_[queue].written; }
  std::byte* frame(int queue, int64_t index) const {
    return queues_[queue].data +
           static_cast<ptrdiff_t>(index - queues_[queue].first) * schedule.queues[queue].frameBytes;
  }
  /// Room for `count` more frames, which `commit` then adds. It may move the queue's frames.
  std::byte* reserve(int queue, int64_t count) {
    if (written(queue) + count > queues_[queue].roomEnd) makeRoom(queue, count);
    return frame(queue, written(queue));
  }
  void commit(int queue, int64_t count) { queues_[queue].written += count; }
  void append(int queue, const std::byte* frames, int64_t count);

  /// How many windows the tap can take now.
  int64_t available(const Tap& tap) const;
  std::byte* peek(const Tap& tap) const { return frame(tap.queue, cursors[tap.cursor]); }
  void advance(const Tap& tap, int64_t count) { cursors[tap.cursor] += count * tap.stride; }

  Schedule& schedule;
  std::vector<int64_t> cursors;
  Bytes carried;
  int64_t time = 0;  ///< The input frames so far.
  bool ended = false;

 private:
  struct Queue {
    Bytes home;
    std::byte* data = nullptr;  ///< At home, or in the loan.
    int32_t capacity = 0;
    int64_t first = 0;  ///< The frame at `data`.
    int64_t written = 0;
    int64_t roomEnd = 0;  ///< Frames up to this one are appended with no look at the readers.
  };

  void restartQueues();
  int64_t oldestNeeded(int queue) const;
  void makeRoom(int queue, int64_t count);
  /// Moves the frames that are still needed, from this session or from another, to the start of `block`.
  void moveTo(int queue, const Bytes& block, const SessionState& source);
  void moveHome(int queue, const SessionState& source);

  std::vector<Queue> queues_;
};

}  // namespace pulsify
