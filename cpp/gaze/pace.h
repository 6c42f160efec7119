#pragma once

#include "gaze/fusion.h"

namespace eyes::gaze {

// When the filter takes a look. One costs as much as a hundred frames, so a quick check decides.
class Pace {
 public:
  // The eyes to look at now, if any, after a frame of `eye`.
  EyeSet due(const Followers& followers, int eye);
  void looked(const Followers& followers, double t);
  // Asks for a look as soon as the eyes rest.
  void restart() { next_check_ = looked_at_ = -kInfinity, wanted_since_ = kInfinity; }
  // Until the first time every check wants a look, and until the second any movement does.
  void hurry(double hurried_until, double settling_until) {
    hurried_until_ = hurried_until, settling_until_ = settling_until;
  }

 private:
  bool wants(const Followers& followers, EyeSet eyes, double t) const;

  Sight sights_[2];  // at the last look
  double next_check_ = -kInfinity, looked_at_ = -kInfinity, wanted_since_ = kInfinity;
  double hurried_until_ = -kInfinity, settling_until_ = -kInfinity;
};

}  // namespace eyes::gaze
