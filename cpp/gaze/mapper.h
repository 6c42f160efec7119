#pragma once

#include <optional>

#include "gaze/find.h"

namespace eyes::gaze {

using EyeGazes = std::array<std::optional<Angles>, 2>;  // right, left

struct Reading {
  Angles gaze;
  EyeGazes eyes;
  double uncertainty;  // degrees
};

// A way to turn pupils into gaze. It is asked only about mapped eyes.
class Mapper {
 public:
  virtual ~Mapper() = default;
  // One eye's gaze in one frame.
  virtual std::optional<Angles> see(int eye, double t, const Find& find) = 0;
  // The sample from one eye's gaze or both; `lean` multiplies the left eye's weight.
  virtual Reading combine(double t, const EyeGazes& eyes, double lean) = 0;
};

}  // namespace eyes::gaze
