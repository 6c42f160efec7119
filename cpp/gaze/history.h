#pragma once

#include <vector>

#include "gaze/find.h"

namespace eyes::gaze {

// One camera's recent frames, in time order.
class History {
 public:
  static constexpr size_t kMostFrames = 6144;  // whatever their times: 30 s at 200 a second

  History() { ring_.reserve(kMostFrames); }

  // Adds a frame, and forgets those more than `keep` seconds older.
  void add(const Sighting& frame, double keep) {
    if (ring_.size() < kMostFrames) ring_.emplace_back();
    ring_[end_++ % kMostFrames] = frame;
    while (end_ - begin_ > kMostFrames || at(begin_).t < frame.t - keep) ++begin_;
  }

  void clear() { begin_ = end_; }
  // The newest frame, even if it has been cleared.
  const Sighting* newest() const { return end_ ? &at(end_ - 1) : nullptr; }

  std::vector<Sighting> between(double start, double end) const {
    size_t n = end_;
    while (n > begin_ && at(n - 1).t >= start) --n;
    std::vector<Sighting> frames;
    for (; n < end_ && at(n).t <= end; ++n) frames.push_back(at(n));
    return frames;
  }

 private:
  const Sighting& at(size_t n) const { return ring_[n % kMostFrames]; }

  std::vector<Sighting> ring_;
  size_t begin_ = 0, end_ = 0;  // counts of frames
};

}  // namespace eyes::gaze
