// One sight from two eyes, without a step when one of them goes or comes.
#pragma once

#include "gaze/follower.h"

namespace eyes::gaze {

using Followers = std::array<Follower, 2>;  // right, left

// A set of eyes: bit 0 is the right one, and bit 1 the left.
using EyeSet = unsigned;
inline constexpr EyeSet kNeither = 0, kRight = 1, kLeft = 2, kBoth = 3;

// The sights of those eyes, one at least, each weighted by its information in each direction. `lean` multiplies the
// left one's.
Sight fuse(const Followers& followers, EyeSet eyes, double lean = 1);

// Of two eyes that disagree, one whose pupil has shrunk alone is following something else: it is left out.
EyeSet plausible(const Followers& followers, EyeSet eyes);

// Carries the difference between both eyes' sight and the remaining eye's across each change, and lets it fade.
class Fusion {
 public:
  Sight sight(const Followers& followers, double t, EyeSet eyes, double lean);

 private:
  void hand_over(double t, EyeSet eyes);

  Sight carried_;
  Sight leads_[2];  // the fused sight minus each eye's
  EyeSet eyes_ = kNeither;
  double t_ = -kInfinity, alone_since_ = kInfinity;
};

}  // namespace eyes::gaze
