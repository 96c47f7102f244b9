// What runs in a stream: stages that read frames from queues and append frames to others, in an order in which one
// pass over them leaves nothing to do. All sessions of a stream share it.
//
// Frames are numbered from the start of their queue's stream, in 64 bits. Those of its lead have negative numbers.
#pragma once

#include "engine/plan/plan.h"

namespace pulsify {

struct SessionState;

/// One reader of a queue. It takes windows of `span` frames, `stride` apart, from frame `skip` up to `end`.
struct Tap {
  int queue = 0;
  int64_t skip = 0;
  std::optional<Dim> end;  ///< For the input so far. Later frames wait, since a longer input may bring them in.
  int32_t span = 1, stride = 1;
  int32_t keep = 0;  ///< Frames behind the reader that it may look at again.
  int cursor = 0;    ///< Where a session has the reader's position.
  /// If `end` stops growing, its last value. Past it the reader lets go of the queue.
  int64_t last = INT64_MAX;
};

/// Nodes that always have the same number of frames ready: a plan that takes that number as it runs.
struct RegionStage {
  struct Input {
    Tap tap;
    int buffer;
  };
  struct Output {
    int queue;
    int32_t frames;  ///< For each window read.
    int buffer;
  };
  struct Control {
    int32_t offset;  ///< In the session's state.
    int buffer;
  };

  Plan plan;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::vector<Control> controls;
  int32_t capacity = 1;
  int32_t stateOffset = 0;
};

/// Copies a stream, with frames before it at the start and after it at the end.
struct PadStage {
  Tap input;
  int output = 0;
  op::Pad padding;
  Tensor frame;  ///< For PadMode::Constant.
};

/// Adds constant frames after a stream, in its own queue.
struct TailStage {
  int queue = 0;
  op::Pad padding;
  Tensor frame;
};

/// The frames that must be there before the padding in front of them is known.
inline int64_t framesToStart(const op::Pad& pad) {
  if (pad.before == 0 || pad.mode == PadMode::Constant) return 0;
  return pad.mode == PadMode::Edge ? 1 : pad.before.value() + 1;
}

/// Copies one part after another.
struct SpliceStage {
  struct Part {
    std::optional<Tap> tap;
    Tensor frames;               ///< Of a constant part.
    int64_t length = INT64_MAX;  ///< Once it is complete.
  };

  std::vector<Part> parts;
  int output = 0;
  int cursor = 0;  ///< Where a session has the index of the part that it is at.
};

/// Numbers the frames of a stream that is as long as `length`.
struct CountStage {
  Dim length;
  int output = 0;
};

using Stage = std::variant<RegionStage, PadStage, TailStage, SpliceStage, CountStage>;

/// Constant padding that a queue has in front of its stream, for the readers that start there.
struct Lead {
  int64_t frames = 0;
  Tensor frame;
};

struct QueueShape {
  int32_t frameBytes = 0;
  Lead lead;
  std::vector<Tap> readers;
  int32_t homeFrames = 0;  ///< The room that each session has of its own.
  /// Further room, lent to the session that runs. So a session costs only the frames that wait between pushes.
  Bytes loan;
};

struct Schedule {
  struct Output {
    Tap tap;
    int64_t shortest = 0;  ///< An input with fewer frames has no result.
  };

  std::vector<Stage> stages;
  std::vector<QueueShape> queues;  ///< Those of the inputs come first.
  std::vector<Output> outputs;
  std::vector<int64_t> firstCursors;
  Bytes firstState;                     ///< The controls, then each region's state.
  std::vector<int32_t> controlOffsets;  ///< With the end of the last.
  int32_t block = 1;                    ///< The input frames that one pass over the stages takes.
  bool mayFail = false;

  // What the session that runs may use.
  Bytes arena;
  Bytes staging;
  kernels::Nest repacking;
  SessionState* borrower = nullptr;    ///< The session whose frames may be in the loans.
  std::shared_ptr<SessionState> undo;  ///< Where `mayFail`: the session as it was before the push.
};

}  // namespace pulsify
