#pragma once

#include <optional>
#include <span>

#include "gaze/sight.h"

namespace eyes::gaze {

// A pupil and its glints in one frame, in pixels. The fields are those of Python's `Pupil`.
struct Find {
  static constexpr int kMostGlints = 16;

  Point centre;
  double a = 0, b = 0, angle = 0, confidence = 0, openness = 0;
  int glint_count = 0;
  Point glint_places[kMostGlints];

  std::span<const Point> glints() const { return {glint_places, static_cast<size_t>(glint_count)}; }
};

// What one camera's frame showed.
struct Sighting {
  double t = -kInfinity;
  std::optional<Find> find;
  int reason = 0;  // the finder's status
  double openness = 0;
};

}  // namespace eyes::gaze
