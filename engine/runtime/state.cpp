#include "engine/runtime/state.h"

#include <algorithm>
#include <cstring>

#include "engine/base/limits.h"

namespace pulsify {
namespace {

/// A block's slack, its reference count, and the allocator's headers.
constexpr int kBlockOverhead = kReadSlack + 64;

/// How far a queue of small frames may go past the point where it would move down.
constexpr int kSlackBytes = 1024;

int32_t framesIn(const Bytes& block, const QueueShape& shape) {
  return shape.frameBytes ? sizeOf(block) / shape.frameBytes : INT32_MAX;
}

/// Half as much again, so that a queue that keeps growing is copied seldom.
Bytes roomFor(int64_t frames, const QueueShape& shape) {
  const int64_t bytes = checkedMultiply(frames, shape.frameBytes);
  return Bytes(std::max(bytes, std::min(bytes + bytes / 2, limits::kBytes)));
}

}  // namespace

SessionState::SessionState(Schedule& schedule)
    : schedule(schedule),
      cursors(schedule.firstCursors),
      carried(Bytes::copyOf(schedule.firstState.span())),
      queues_(schedule.queues.size()) {
  for (int i = 0; i < sizeOf(queues_); i++) {
    const QueueShape& shape = schedule.queues[i];
    if (shape.homeFrames) queues_[i].home = Bytes(int64_t{shape.homeFrames} * shape.frameBytes);
    moveHome(i, *this);
  }
  restartQueues();
}

SessionState::~SessionState() {
  if (schedule.borrower == this) schedule.borrower = nullptr;
}

int64_t SessionState::bytesOf(const Schedule& schedule) {
  int64_t bytes = sizeof(SessionState) + schedule.firstCursors.size() * sizeof(int64_t) + schedule.firstState.size() +
                  kBlockOverhead;
  for (const QueueShape& shape : schedule.queues)
    bytes +=
        int64_t{sizeof(Queue)} + int64_t{shape.homeFrames} * shape.frameBytes + (shape.homeFrames ? kBlockOverhead : 0);
  return bytes;
}

void SessionState::activate() {
  SessionState* last = schedule.borrower;
  if (last == this) return;
  for (int i = 0; last && i < sizeOf(queues_); i++)
    if (last->queues_[i].data != last->queues_[i].home.data()) last->moveHome(i, *last);
  schedule.borrower = this;
}

void SessionState::copyFrom(const SessionState& other) {
  for (int i = 0; i < sizeOf(queues_); i++) moveHome(i, other);
  cursors = other.cursors;
  std::ranges::copy(other.carried.span(), carried.data());
  time = other.time;
  ended = other.ended;
}

void SessionState::restartQueues() {
  for (int i = 0; i < sizeOf(queues_); i++) {
    const Lead& lead = schedule.queues[i].lead;
    Queue& queue = queues_[i];
    queue.first = -lead.frames;
    queue.written = queue.roomEnd = 0;
    repeatInto({queue.data, frame(i, 0)}, lead.frame.bytes());
  }
}

void SessionState::restart() {
  restartQueues();
  cursors = schedule.firstCursors;
  const int32_t controls = schedule.controlOffsets.back();
  std::ranges::copy(schedule.firstState.span().subspan(controls), carried.data() + controls);
  time = 0;
  ended = false;
}

int64_t SessionState::oldestNeeded(int queue) const {
  int64_t oldest = queues_[queue].written;
  for (const Tap& tap : schedule.queues[queue].readers)
    if (const int64_t cursor = cursors[tap.cursor]; cursor + tap.span <= tap.last)
      oldest = std::min(oldest, cursor - tap.keep);
  return std::max(oldest, queues_[queue].first);
}

void SessionState::moveTo(int queue, const Bytes& block, const SessionState& source) {
  const QueueShape& shape = schedule.queues[queue];
  const int64_t oldest = source.oldestNeeded(queue), written = source.written(queue);
  if (const auto bytes = static_cast<size_t>(written - oldest) * shape.frameBytes)
    std::memmove(block.data(), source.frame(queue, oldest), bytes);
  Queue& moved = queues_[queue];
  moved.data = block.data();
  moved.capacity = framesIn(block, shape);
  moved.first = oldest;
  moved.written = moved.roomEnd = written;
}

void SessionState::moveHome(int queue, const SessionState& source) {
  const QueueShape& shape = schedule.queues[queue];
  // Only output that the caller leaves unread outgrows its home.
  const int64_t waiting = source.written(queue) - source.oldestNeeded(queue);
  const Bytes home = waiting > framesIn(queues_[queue].home, shape) ? roomFor(waiting, shape) : queues_[queue].home;
  moveTo(queue, home, source);
  queues_[queue].home = home;
}

void SessionState::makeRoom(int queue, int64_t count) {
  Queue& at = queues_[queue];
  const int64_t oldest = oldestNeeded(queue), waiting = at.written - oldest;
  if (waiting == 0) at.first = oldest;
  // Moving down early keeps small pushes in the same few cache lines.
  if (at.written + count - at.first > at.capacity || oldest - at.first > 4 * waiting) {
    QueueShape& shape = schedule.queues[queue];
    const int64_t needed = waiting + waiting / 8 + count;
    const bool fitsHome = at.data == at.home.data() && needed <= at.capacity;
    const Bytes block = fitsHome ? at.home : needed > framesIn(shape.loan, shape) ? roomFor(needed, shape) : shape.loan;
    moveTo(queue, block, *this);
    if (!fitsHome) shape.loan = block;
  }
  const int64_t slack = kSlackBytes / std::max(schedule.queues[queue].frameBytes, 1);
  at.roomEnd = at.first + std::min<int64_t>(at.capacity, 5 * waiting + count + slack);
}

void SessionState::append(int queue, const std::byte* frames, int64_t count) {
  if (const auto bytes = static_cast<size_t>(count) * schedule.queues[queue].frameBytes)
    std::memcpy(reserve(queue, count), frames, bytes);
  commit(queue, count);
}

int64_t SessionState::available(const Tap& tap) const {
  const int64_t end = tap.end ? std::min(written(tap.queue), tap.end->at(time)) : written(tap.queue);
  const int64_t spare = end - cursors[tap.cursor] - tap.span;
  return spare < 0 ? 0 : (tap.stride == 1 ? spare : spare / tap.stride) + 1;
}

}  // namespace pulsify
