// Sub-pixel edge points near a guessed ellipse, and the ellipse through them.
#pragma once

#include "vision/ellipse_fit.h"
#include "vision/image.h"
#include "vision/ring.h"

namespace eyes {

inline constexpr int kEdgeRays = 64;
inline constexpr float kFinestStep = 0.55f;  // pixels between the samples across an edge

struct Outline {
  Ellipse ellipse;
  float support = 0;  // share of the outline that lies on a clean edge
  float inner = 0;    // grey level just inside
  float outer = 0;    // grey level just outside
  float noise = 0;    // of the grey levels inside
  float blur = 0;     // width of the edge, in radii
};

// Looks six `step`s, given in radii, to either side of `guess`. Edges beside glints and lashes count for little, and so
// do the rays that `uncovered` puts under a lid. Where no ellipse fits, it gives `guess` with no support.
Outline fine_outline(const ImageView& image, const Ellipse& guess, float step, const Ring<kEdgeRays>& uncovered,
                     const ShapeHint& hint);

}  // namespace eyes
