#pragma once

#include "gaze/guard.h"
#include "gaze/mapper.h"
#include "gaze/pace.h"

namespace eyes::gaze {

// What the default method does in every frame, between the filter's looks.
struct Binocular final : Mapper {
  std::optional<Angles> see(int eye, double t, const Find& find) override {
    if (!guards[eye].believes(t, find)) return std::nullopt;
    followers[eye].see(t, find);
    if (const EyeSet eyes = pace.due(followers, eye)) due = {t, eyes};
    return angles_from_sight(followers[eye].sight());
  }

  // Each eye in the sample is given the fused gaze, since both are aimed from the head's origin at one place.
  Reading combine(double t, const EyeGazes& eyes, double lean) override {
    const EyeSet used = plausible(followers, (eyes[0] ? kRight : 0) | (eyes[1] ? kLeft : 0));
    Reading reading{angles_from_sight(fusion.sight(followers, t, used, lean)), {}, uncertainty};
    if (used & kRight) reading.eyes[0] = reading.gaze;
    if (used & kLeft) reading.eyes[1] = reading.gaze;
    return reading;
  }

  void looked(double t) { pace.looked(followers, t), due.reset(); }
  void interrupt() { guards = {}, pace.restart(); }

  std::array<Guard, 2> guards;
  Followers followers;
  Fusion fusion;
  Pace pace;
  std::optional<std::pair<double, EyeSet>> due;  // a look is wanted, at this time and at these eyes
  double uncertainty = 0;
};

}  // namespace eyes::gaze
