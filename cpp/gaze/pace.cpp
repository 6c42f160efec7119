#include "gaze/pace.h"

namespace eyes::gaze {
namespace {

// Seconds.
constexpr double kCheckPeriod = 0.06;    // between quick checks, and between looks while a jump is in question
constexpr double kAlarmedPeriod = 0.15;  // least between looks otherwise
constexpr double kMovingPeriod = 1.2, kRestingPeriod = 2.0;          // most, for eyes that have moved and that have not
constexpr double kPatience = 0.3;                                    // to wait for the eyes to rest
constexpr double kTogether = 0.005, kRecent = 0.03, kAbsent = 0.15;  // ages of the other camera's frame

constexpr double kMoved = 1 / kDegrees;  // a nudge also shows as this

template <typename Test>
bool any_of(EyeSet eyes, Test test) {
  return (eyes & kRight && test(0)) || (eyes & kLeft && test(1));
}

}  // namespace

void Pace::looked(const Followers& followers, double t) {
  next_check_ = t + kCheckPeriod, looked_at_ = t, wanted_since_ = kInfinity;
  sights_[0] = followers[0].sight(), sights_[1] = followers[1].sight();
}

EyeSet Pace::due(const Followers& followers, int eye) {
  const double t = followers[eye].t(), apart = std::abs(t - followers[1 - eye].t());
  if (t < next_check_) return kNeither;
  if (wanted_since_ > t) {
    if (!wants(followers, apart < kAbsent ? kBoth : 1 << eye, t)) {
      next_check_ = t + kCheckPeriod;
      return kNeither;
    }
    wanted_since_ = t;
  }
  const double waited = t - wanted_since_;
  if (apart > kTogether && apart < kAbsent && waited < 0.1) return kNeither;
  const EyeSet eyes = plausible(followers, apart < kRecent ? kBoth : 1 << eye);
  const bool moving = any_of(eyes, [&](int one) { return followers[one].still_frames() < 2; });
  return moving && waited <= kPatience ? kNeither : eyes;
}

bool Pace::wants(const Followers& followers, EyeSet eyes, double t) const {
  const double waited = t - looked_at_;
  if (waited > kRestingPeriod || t < hurried_until_) return true;
  const bool moved = any_of(eyes, [&](int one) { return length(followers[one].sight() - sights_[one]) >= kMoved; });
  if (waited < kAlarmedPeriod || !moved) return false;
  if (waited > kMovingPeriod || t < settling_until_) return true;
  const auto any_says = [&](bool in_place) {
    return any_of(eyes, [&](int one) {
      return followers[one].still_frames() > 1 && followers[one].glints_in_place() == in_place;
    });
  };
  return any_says(false) && !any_says(true);
}

}  // namespace eyes::gaze
