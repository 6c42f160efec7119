// A robust ellipse through edge points.
#pragma once

#include <optional>
#include <span>

#include "vision/ellipse.h"
#include "vision/simd.h"

namespace eyes {

inline constexpr int kMaxFitPoints = 512;

// What to lean towards where the points leave it open. Weights are in points' worth.
struct ShapeHint {
  Ellipse shape{{}, 1, 1};
  float shape_weight = 0;  // of its axis ratio and angle
  float size_weight = 0;

  // For an outline of which `shown` points out of `count` show: no pull on a whole one, and a strong one on an arc.
  ShapeHint for_arc(float shown, int count) const {
    const float hidden = 1 - shown / count, reliance = count / 8.f * hidden * hidden * hidden;
    return {shape, reliance * shape_weight, reliance * size_weight};
  }
};

inline constexpr ShapeHint kRound{.shape_weight = 1};  // all that is known of an unseen pupil

struct EllipseFitOptions {
  float tolerance = 1;     // pixels; further points are outliers. Too tight loses noisy edges, too loose takes lids.
  float outside_cost = 1;  // of an outlier outside the ellipse, against 1 inside: what hides a shape only cuts into it
  ShapeHint hint;
  int hypotheses = 64;  // subsets to try when the points are not all on one ellipse; a multiple of 8
  uint32_t seed = 1;
};

struct WeightedPoints {
  std::span<const Floats> x, y, weight;  // in order around the shape, at most kMaxFitPoints; weight 0 leaves one out
};

// Fits (1 + p) x^2 + (1 - p) y^2 + 2 q x y + d x + e y + f = 0, which is linear in its five unknowns and does not
// depend on the shape's place or turn. Subsets made of arcs compete on a truncated squared distance, and the winner
// is polished with Tukey's weights. Gives nothing for under six points or if no ellipse thicker than 1:5 fits.
std::optional<Ellipse> fit_ellipse(const WeightedPoints& points, const EllipseFitOptions& options);

// The same for any number of points in any order; those that are not finite are left out. Allocates.
std::optional<Ellipse> fit_ellipse(std::span<const Point> points, const EllipseFitOptions& options);

// First-order signed distance from the outline, positive outside.
Floats distance_outside(const Ellipse& ellipse, Floats x, Floats y);

}  // namespace eyes
