// Reflections of the LEDs on the cornea.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <utility>

#include "vision/ellipse.h"
#include "vision/image.h"

namespace eyes {

struct Glint {
  Point centre;
  float radius;  // of a ring that is clear of it
  float floor;   // the grey level above which a pixel is part of it
  float mass;    // the sum of what stands above that
};

struct Glints {
  static constexpr int kMax = 16;
  int count = 0;
  std::array<Glint, kMax> spots;  // nearest to the pupil first
};

// How far from the pupil's centre glints are looked for.
float glint_reach(const ImageView& image, const Ellipse& pupil);

// Small bright spots near the pupil whose surrounding ring is about as dark as the iris, each at its centroid.
// Speckles on bright skin and blobs on the white fail the ring test.
Glints find_glints(const ImageView& image, const Ellipse& pupil, float iris_level, float noise);

// Moves `glints` to their places in the next frame, which reads far less of it. False if one has gone or changed.
bool follow_glints(const ImageView& image, const Ellipse& pupil, Glints& glints);

// Of the first four glints, the first two that stand one above the other, or else the first two.
std::optional<std::pair<int, int>> glint_pair(std::span<const Point> glints);

}  // namespace eyes
