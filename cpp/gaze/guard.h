#pragma once

#include "gaze/find.h"

namespace eyes::gaze {

// Doubts a small dark spot away from the pupil, and a pupil that the lid still cuts after a blink.
class Guard {
 public:
  bool believes(double t, const Find& find) {
    const double gap = t - seen_at_, elapsed = t - believed_at_;
    if (gap > kBlink && gap > 1.8 * period_) reopened_at_ = t;
    seen_at_ = t;
    period_ = gap < period_ ? gap : 1.05 * period_ + 1e-4;
    if (elapsed >= 0 && elapsed < 3) {
      if (find.a < kShrunk * radius_ && length(find.centre - centre_) > kLeapRadii * radius_) {
        if (elapsed < kLongestDoubt) return false;
      } else if (t - reopened_at_ < kReopening && elapsed < 1 && find.confidence < 0.85 * confidence_) {
        return false;
      }
      confidence_ += (find.confidence - confidence_) * std::min(2 * elapsed, 0.2);
    } else {
      confidence_ = find.confidence;
    }
    centre_ = find.centre, radius_ = find.a, believed_at_ = t;
    return true;
  }

 private:
  static constexpr double kShrunk = 0.78;    // no pupil narrows to this share of itself within a few frames
  static constexpr double kLeapRadii = 0.5;  // nor, as it does so, moves this far
  static constexpr double kLongestDoubt =
      0.3;                                    // seconds; what lasts longer is believed, unless the other eye disagrees
  static constexpr double kBlink = 0.05;      // seconds without a pupil,
  static constexpr double kReopening = 0.12;  // after which the lid may cut it for this long

  Point centre_;  // of the last find that was believed
  double radius_ = 0, confidence_ = 0;
  double believed_at_ = -kInfinity, seen_at_ = -kInfinity, reopened_at_ = -kInfinity, period_ = kInfinity;
};

}  // namespace eyes::gaze
