// A camera in simulated time, which writes frames into a buffer in bursts.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include "transport/ring.h"

using namespace eyes::transport;

struct Habits {
  double fps = 90;
  std::vector<uint32_t> order = {7, 5, 4, 6, 5, 7, 6, 4};
  size_t ring = kUsualRing;
  // Shares of the frames.
  double late = 0.1, reordered = 0.3, dropped = 0.02, skipped = 0, saturated = 0;
  double stray = 0;   // the last burst comes later than the rules allow
  double crumbs = 0;  // the last burst is 64 bytes, from anywhere
  double tail = 1;    // seconds after the next frame begins by which a late burst lands, if that is under a period
  bool padded = true, stamped = true;
  bool still = false;  // the same noise in every frame, but for a band at the top
  bool noiseless = false;
  size_t black_columns = 0, black_rows = 0;  // flat, from the left and the top
};

class Camera {
 public:
  struct Sent {
    double began;
    uint32_t slot;
    const std::vector<uint8_t>* picture;
    uint64_t stamp;
    bool complete;
  };

  Camera(std::vector<uint8_t>& buffer, Habits habits, unsigned seed) : buffer_(buffer), habits_(habits), random_(seed) {
    for (auto& picture : pictures_) {
      picture = habits.still && &picture != pictures_ ? pictures_[0] : std::vector<uint8_t>(kFrameBytes);
      const size_t rows = habits.still && &picture != pictures_ ? 250 : kHeight;
      const bool saturated = chance(habits.saturated);
      const auto scene = static_cast<size_t>(&picture - pictures_) / 6;  // flat pixels change now and then
      for (size_t y = 0; y < rows; ++y) {
        for (size_t x = habits.padded ? 64 : 0; x < (habits.padded ? 464 : kWidth); ++x) {
          const bool glare = saturated && y >= 100 && y < 103 && x >= 200 && x < 400;
          const bool black = x < habits.black_columns || y < habits.black_rows;
          const size_t lit = 10 + x / 8 + (habits.noiseless ? scene * (y > 90 && y < 310) : random_() % 8);
          picture[y * kWidth + x] = static_cast<uint8_t>(glare ? 255 : black ? 4 + (scene == 0) : lit);
        }
      }
    }
  }

  void run_until(double t) {
    while (next_start_ <= t) plan_frame();
    for (auto burst = bursts_.begin(); burst != bursts_.end() && burst->first <= t; burst = bursts_.erase(burst)) {
      const auto [frame, from, to] = burst->second;
      uint8_t* slot = buffer_.data() + habits_.ring + slot_offset(sent[frame].slot);
      if (to == 0) std::memcpy(slot, &sent[frame].stamp, kStampBytes);
      if (to > 0) std::memcpy(slot + from, sent[frame].picture->data() + from, to - from);
    }
  }

  void pause(double seconds) { next_start_ += seconds; }
  void set_fps(double fps) { habits_.fps = fps; }

  // The recent frame in that slot that has exactly these pixels.
  const Sent* source_of(const uint8_t* pixels, uint32_t slot) const {
    const size_t skip = habits_.stamped ? kStampBytes : 0;
    for (size_t i = sent.size(); i-- > 0 && i + std::size(pictures_) > sent.size();) {
      const Sent& frame = sent[i];
      if (frame.slot == slot && std::memcmp(pixels, &frame.stamp, skip) == 0 &&
          std::memcmp(pixels + skip, frame.picture->data() + skip, kFrameBytes - skip) == 0) {
        return &frame;
      }
    }
    return nullptr;
  }

  std::vector<Sent> sent;

 private:
  static constexpr size_t kStampBytes = 8;
  struct Burst {
    size_t frame, from, to;  // to == 0: the timestamp
  };

  double uniform(double low, double high) { return low + (high - low) * (random_() / 4294967296.0); }
  bool chance(double share) { return uniform(0, 1) < share; }

  void plan_frame() {
    const double period = 1 / habits_.fps, start = next_start_;
    next_start_ += period + uniform(-1e-4, 1e-4);
    const size_t turn = turns_++;
    if (chance(habits_.skipped)) return;

    const size_t count = 4 + random_() % 5;
    std::vector<Burst> bursts;
    for (size_t i = 0, from = habits_.stamped ? kStampBytes : 0; i < count; ++i) {
      const size_t to = i + 1 == count ? kFrameBytes : (i + 1) * kFrameBytes / count - random_() % 9000;
      bursts.push_back({sent.size(), std::exchange(from, to), to});
    }
    if (chance(habits_.reordered)) std::shuffle(bursts.begin(), bursts.end(), random_);
    const bool crumb = habits_.crumbs > 0 && chance(habits_.crumbs);
    if (crumb) {
      const Burst whole = bursts[1];
      const size_t from = (whole.from + 64 + random_() % (whole.to - whole.from - 192)) / 64 * 64;
      bursts[1].to = from;
      bursts_.emplace(start + 0.002, Burst{sent.size(), from + 64, whole.to});
      bursts_.emplace(start + 0.010, Burst{sent.size(), from, from + 64});
    }
    const size_t lost = chance(habits_.dropped) ? 1 + random_() % (count - 1) : count;
    for (size_t i = 0; i < count; ++i) {
      double t = start + 0.006 * static_cast<double>(i) / static_cast<double>(count - 1);
      if (i + 1 == count && chance(habits_.late)) t = start + period + uniform(0, std::min(0.9 * period, habits_.tail));
      if (i + 1 == count && chance(habits_.stray)) t = start + period * uniform(2, 2.9);
      if (i != lost) bursts_.emplace(t, bursts[i]);
    }
    if (habits_.stamped) bursts_.emplace(start + 0.0065, Burst{sent.size(), 0, 0});
    sent.push_back({start, habits_.order[turn % habits_.order.size()], &pictures_[turn % std::size(pictures_)],
                    static_cast<uint64_t>((start + 0.0065) * 1e9), lost == count});
  }

  std::vector<uint8_t>& buffer_;
  Habits habits_;
  std::mt19937 random_;
  std::vector<uint8_t> pictures_[29];  // a prime, so that no slot gets the same one twice running
  std::multimap<double, Burst> bursts_;
  double next_start_ = 100;
  size_t turns_ = 0;
};
