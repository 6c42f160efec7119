#include "transport/frames_reader.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstring>

namespace eyes::transport {
namespace {

// Seconds. A futex and a descriptor cannot be waited on together, so while frames flow the reader sleeps on the futex
// and glances at the descriptors, and while they do not it does the reverse.
constexpr double kIdleAfter = 0.25;
constexpr double kLongestSleep = 0.025;  // delays a watched descriptor; shorter costs wake-ups at 15 frames a second
constexpr double kIdleSleep = 0.05;      // delays the first frame; under the 67 ms that the ring holds at 120 a second
constexpr double kPollStep = 0.0015;     // for a writer that wakes nobody: delays a frame by half of this on average
constexpr double kWatchStep = 0.002;     // spares a glance between the two frames of a pair
constexpr double kPathCheck = 0.5;

}  // namespace

FramesReader::FramesReader(std::string path) : path_(std::move(path)) {
  follow_path();
  if (!mapping_.mapped()) return;
  for (uint32_t camera = 0; camera < kCameras; ++camera) cameras_[camera].next = load_acquire(header().count[camera]);
}

bool FramesReader::header_fits(size_t file_size) const {
  const FramesHeader& file = header();
  return file.magic == kFramesMagic && file.version == kFramesVersion && file.width == kWidth &&
         file.height == kHeight && file.entries == layout_.entries && file.entry_size == layout_.entry_size &&
         layout_.entries > 0 && layout_.entries < 1024 && layout_.entry_size >= FramesLayout{}.entry_size &&
         layout_.entry_size % alignof(EntryHeader) == 0 && layout_.file_size() <= file_size;
}

void FramesReader::follow_path() {
  path_checked_at_ = raw_clock();
  if (mapping_.shows(path_.c_str()) && header_fits(kLargestFile)) return;
  last_sequence_at_ = nullptr;
  const size_t size = map_for_reading(mapping_, path_.c_str(), sizeof(FramesHeader), kLargestFile);
  if (size == 0) {
    error_ = errno;
    return;
  }
  layout_ = {header().entries, header().entry_size};
  error_ = header_fits(size) ? 0 : EBADMSG;
  if (error_) return mapping_.unmap();
  ++stream_;
  wakes_trusted_ = 0;
  active_at_ = path_checked_at_;
  for (uint32_t camera = 0; camera < kCameras; ++camera) {
    cameras_[camera] = {.next = oldest_safe(load_acquire(header().count[camera]))};
  }
}

// Leaves out the entry that the writer fills next.
uint64_t FramesReader::oldest_safe(uint64_t count) const {
  return count - std::min<uint64_t>(count, std::max<size_t>(layout_.entries - 1, 1));
}

bool FramesReader::fetch(uint32_t camera, uint64_t n, Frame& frame, uint8_t* pixels) {
  const EntryHeader& source = entry(camera, n);
  last_sequence_at_ = &source.sequence;
  last_sequence_ = load_acquire(source.sequence);
  frame = {source.t, source.n, camera, source.slot, layout_.offset(camera, n) + sizeof(EntryHeader), stream_};
  if (last_sequence_ % 2 || frame.n != n || !std::isfinite(frame.t)) return false;
  if (pixels) std::memcpy(pixels, &source + 1, kFrameBytes);
  return intact();
}

bool FramesReader::intact() const {
  std::atomic_thread_fence(std::memory_order_acquire);
  return last_sequence_at_ && load_acquire(*last_sequence_at_) == last_sequence_ && mapping_.mapped();
}

bool FramesReader::take(bool newest, double now, Frame& frame, uint8_t* pixels) {
  for (size_t attempt = 0; attempt < kCameras * layout_.entries && mapping_.mapped(); ++attempt) {
    uint32_t chosen = kCameras;
    for (uint32_t camera = 0; camera < kCameras; ++camera) {
      const uint64_t count = load_acquire(header().count[camera]);
      uint64_t& next = cameras_[camera].next;
      if (next > count) {  // a writer has started again in the same file
        next = oldest_safe(count);
        ++stream_;
      }
      if (next == count) continue;
      const uint64_t first = std::max(next, newest ? count - 1 : oldest_safe(count));
      dropped_ += first - next;
      next = first;
      if (chosen == kCameras || entry(camera, next).t < entry(chosen, cameras_[chosen].next).t) chosen = camera;
    }
    if (chosen == kCameras) break;
    Camera& camera = cameras_[chosen];
    if (fetch(chosen, camera.next++, frame, pixels)) {
      const double gap = frame.t - camera.t;
      camera = {camera.next,         frame.t, gap, std::clamp(std::min(gap, camera.gap), 0.0, kIdleAfter), now,
                now - camera.read_at};
      last_camera_ = chosen;
      active_at_ = now;
      return true;
    }
    ++dropped_;
  }
  return false;
}

bool FramesReader::watched_ready(double now, double timeout) {
  watched_checked_at_ = now;
  if (watched_.empty() && timeout == 0) return false;
  return poll(watched_.data(), watched_.size(), static_cast<int>(std::ceil(timeout * 1e3))) != 0;
}

// Sleeps until just before a frame is due, then looks often, and less often the later the frame is.
double FramesReader::time_to_next_poll(double now) const {
  double soonest = kLongestSleep;
  for (const Camera& camera : cameras_) {
    const double early = std::max(camera.read_at, active_at_ - kIdleAfter) + camera.period - kPollStep / 3 - now;
    soonest = std::min(soonest, early > 0 ? early : std::max(kPollStep, -early / 4));
  }
  return soonest;
}

// Returns false if the caller is needed elsewhere.
bool FramesReader::sleep(double now, double timeout) {
  if (!mapping_.mapped() || now - active_at_ > kIdleAfter) return !watched_ready(now, std::min(timeout, kIdleSleep));
  if (now - watched_checked_at_ > kWatchStep && watched_ready(now, 0)) return false;
  const uint32_t due = 1 - last_camera_;  // the cameras take turns; a frame out of turn wakes this word too
  // A writer that goes faster than real time pauses only to await a reply, so that must not take a whole sleep.
  const double patience =
      std::clamp(std::max(2 * cameras_[last_camera_].read_gap, now - active_at_), kWatchStep, kLongestSleep);
  const double limit = std::min(timeout, wakes_trusted_ > 0 ? patience : time_to_next_poll(now));
  switch (sleep_while(&header().count[due], static_cast<uint32_t>(cameras_[due].next), limit)) {
    case Wakening::kWoken:
      wakes_trusted_ = 3;
      return true;
    case Wakening::kTimedOut:
      if (wakes_trusted_ > 0 && load_acquire(header().count[due]) != cameras_[due].next) --wakes_trusted_;
      return true;
    case Wakening::kChangedAlready:
      return true;
    case Wakening::kSignalled:
      break;
  }
  return false;
}

bool FramesReader::next(double timeout, bool newest, Frame& frame, uint8_t* pixels) {
  double now = raw_clock();
  const double deadline = now + timeout;
  // A backlog goes first, so that a request finds the frames that it speaks of; but not for ever.
  if (now - watched_checked_at_ > 4 * kLongestSleep && watched_ready(now, 0)) return false;
  if (now - path_checked_at_ > kPathCheck && now - active_at_ < kLongestSleep) follow_path();
  while (!take(newest, now, frame, pixels)) {
    if (!mapping_.mapped() || now - active_at_ > 0.8 * kLongestSleep) {
      follow_path();
      if (take(newest, now, frame, pixels)) break;
    }
    if (!(now < deadline) || !sleep(now, deadline - now)) return false;
    now = raw_clock();
  }
  return true;
}

bool FramesReader::latest(uint32_t camera, Frame& frame, uint8_t* pixels) {
  follow_path();
  for (int attempt = 0; attempt < 4 && mapping_.mapped(); ++attempt) {
    const uint64_t count = load_acquire(header().count[camera]);
    if (count > 0 && fetch(camera, count - 1, frame, pixels)) return true;
  }
  return false;
}

FramesStatus FramesReader::status() {
  follow_path();
  if (!mapping_.mapped()) return {{}, dropped_, 0, error_ ? error_ : EBADMSG};
  return {{load_acquire(header().count[0]), load_acquire(header().count[1])}, dropped_, header().source_pid, 0};
}

}  // namespace eyes::transport
