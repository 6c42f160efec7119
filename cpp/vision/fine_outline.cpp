#include "vision/fine_outline.h"

#include <algorithm>

namespace eyes {
namespace {

using Values = Ring<kEdgeRays>;
constexpr int kSteps = 16;
constexpr float kLeastShading = 0.3f,
                kEven = 0.7f;  // a slope per radius, and the share of the variance that it explains
constexpr int kFlank = 3;      // steps from an edge to where its two sides are read

// Grey levels across the outline, from inside to outside, along its normals.
struct Band {
  Values x, y, normal_x, normal_y;
  Values grey[kSteps];
  float step;

  Band(const ImageView& image, const Ellipse& ellipse, float radii)
      : step(std::max(kFinestStep, radii * ellipse.radius())) {
    const auto& rays = directions<kEdgeRays>();
    const float aside = ellipse.radius() * std::numbers::pi_v<float> / kEdgeRays / 2;
    for (int block = 0; block < Values::kBlocks; ++block) {
      Floats nx = x[block] = rays.cos[block], ny = y[block] = rays.sin[block];
      ellipse.stretch(ellipse.a, ellipse.b, x[block], y[block]);
      ellipse.stretch(ellipse.b, ellipse.a, nx, ny);
      const Floats scale = 1 / root(nx * nx + ny * ny);
      x[block] += ellipse.centre.x, y[block] += ellipse.centre.y;
      normal_x[block] = nx *= scale, normal_y[block] = ny *= scale;
      for (int i = 0; i < kSteps; ++i) {
        const Floats px = x[block] + offset(static_cast<float>(i)) * nx,
                     py = y[block] + offset(static_cast<float>(i)) * ny;
        // Neighbouring steps lean to opposite sides, which spreads the samples over the ray's whole strip.
        const float lean = i % 2 ? aside : -aside;
        grey[i][block] = image.sample(px - lean * ny, py + lean * nx);
      }
    }
  }

  template <class T>
  T offset(T index) const {
    return (index - (kSteps - 1) / 2.f) * step;
  }
};

struct Edges {
  Values x, y, inner, outer, brightest, slope, in_view;
};

// On each ray, the steepest rise that starts from the pupil's darkness.
void find_edges(const ImageView& image, const Band& band, float dark, int block, Edges& edges) {
  const auto grey = [&](int i) { return band.grey[std::clamp(i, 0, kSteps - 1)][block]; };
  Floats slope[kSteps], best = splat(-1e9f), peak{}, steepest{}, inner{}, outer{}, brightest{};
#pragma GCC unroll 16
  for (int i = 1; i + 1 < kSteps; ++i) {
    slope[i] = (2 * (grey(i + 1) - grey(i - 1)) + grey(i + 2) - grey(i - 2)) / 8;
    const Floats before = (grey(i - kFlank) + grey(i - kFlank - 1)) / 2,
                 after = (grey(i + kFlank) + grey(i + kFlank + 1)) / 2;
    // A glint's flank is steeper than any edge, but the ray falls back after it.
    const Floats lasting = lesser(slope[i], (after - before) / 2);
    const Floats score = lasting - 0.5f * greater(before - dark, Floats{});
    const Ints better = score > best;
    best = better ? score : best;
    peak = better ? splat(static_cast<float>(i)) : peak;
    steepest = better ? slope[i] : steepest;
    inner = better ? before : inner;
    outer = better ? after : outer;
    brightest = better ? greater(greater(grey(i), grey(i + 1)), greater(grey(i + 2), grey(i + 3))) : brightest;
  }
  // The centroid of the slope's top is steadier than its peak. A second round removes the pull of the first's window.
  Floats place = peak;
  for (int round = 0; round < 2; ++round) {
    Floats mass = splat(1e-6f), moment = place * 1e-6f;
    for (int i = 1; i + 1 < kSteps; ++i) {
      const Floats window = clamped(3.5f - magnitude(place - static_cast<float>(i)), 0, 1);
      const Floats share = window * greater(slope[i] - 0.3f * steepest, Floats{});
      mass += share, moment += share * static_cast<float>(i);
    }
    place = moment / mass;
  }
  edges.x[block] = band.x[block] + band.offset(place) * band.normal_x[block];
  edges.y[block] = band.y[block] + band.offset(place) * band.normal_y[block];
  edges.inner[block] = inner, edges.outer[block] = outer, edges.brightest[block] = brightest;
  edges.slope[block] = where((place > 1.5f) & (place < kSteps - 2.5f), steepest);
  edges.in_view[block] = ones_where(image.contains(edges.x[block] + band.step * band.normal_x[block],
                                                   edges.y[block] + band.step * band.normal_y[block]));
}

// Each ray's expected contrast. Shading makes it slope evenly across the pupil; a lid makes a step, and gets no
// allowance.
Values shaded_contrast(const Edges& edges, const Values& usable, float dark, float contrast) {
  const auto& rays = directions<kEdgeRays>();
  const float middle_x = mean(rays.cos, usable), middle_y = mean(rays.sin, usable);
  Values level, expected;
  for (int block = 0; block < Values::kBlocks; ++block) {
    level[block] = clamped((edges.outer[block] - dark) / contrast, 0, 3.5f), expected[block] = splat(contrast);
  }
  const float middle = mean(level, usable);
  Floats sums[6]{};
  for (int block = 0; block < Values::kBlocks; ++block) {
    const Floats x = rays.cos[block] - middle_x, y = rays.sin[block] - middle_y, z = level[block] - middle;
    const Floats products[] = {x * x, x * y, y * y, x * z, y * z, z * z};
    for (int i = 0; i < 6; ++i) sums[i] += usable[block] * products[i];
  }
  const float xx = total(sums[0]), xy = total(sums[1]), yy = total(sums[2]), xz = total(sums[3]), yz = total(sums[4]);
  const float determinant = xx * yy - xy * xy;
  if (determinant < 0.06f * kEdgeRays * kEdgeRays) return expected;  // too short an arc to tell
  const float by_x = (yy * xz - xy * yz) / determinant, by_y = (xx * yz - xy * xz) / determinant;
  if (by_x * by_x + by_y * by_y < kLeastShading * kLeastShading || by_x * xz + by_y * yz < kEven * total(sums[5]))
    return expected;
  for (int block = 0; block < Values::kBlocks; ++block) {
    const Floats sloped = middle + by_x * (rays.cos[block] - middle_x) + by_y * (rays.sin[block] - middle_y);
    expected[block] *= greater(sloped, splat(0.5f));
  }
  return expected;
}

// 1 for an edge from the pupil's grey to the iris's; less the more it looks like a glint, a lash or a lid.
Values cleanliness(const Edges& edges, const Values& uncovered, float dark, const Values& contrast) {
  Values weight;
  for (int block = 0; block < Values::kBlocks; ++block) {
    const Floats per_contrast = 1 / contrast[block];
    const Floats rise = (edges.outer[block] - edges.inner[block]) * per_contrast;
    const Floats inside = (edges.inner[block] - dark) * per_contrast;
    const Floats glare = (greater(edges.brightest[block], edges.outer[block]) - dark) * per_contrast;
    weight[block] = where(edges.slope[block] > 0, uncovered[block] * edges.in_view[block]) *
                    clamped(3 * rise - 0.6f, 0, 1) * clamped(2 - 3 * inside, 0, 1) * clamped(2.3f - 0.9f * glare, 0, 1);
  }
  return weight;
}

}  // namespace

Outline fine_outline(const ImageView& image, const Ellipse& guess, float step, const Values& uncovered,
                     const ShapeHint& hint) {
  const Band band(image, guess, step);
  Values innermost, outermost, ripple, usable;
  for (int block = 0; block < Values::kBlocks; ++block) {
    innermost[block] = (band.grey[0][block] + band.grey[1][block] + band.grey[2][block]) / 3;
    outermost[block] = band.grey[kSteps - 1][block];
    ripple[block] = lesser(magnitude(band.grey[1][block] - innermost[block]), splat(25));
  }
  const float dark = quantile(innermost, uncovered, 0.45f);
  Outline outline{guess, 0, dark, mean(outermost, uncovered), 2 * mean(ripple, uncovered), kSteps * step};
  Edges edges;
  for (int block = 0; block < Values::kBlocks; ++block) {
    find_edges(image, band, dark, block, edges);
    const Floats rise = edges.outer[block] - edges.inner[block];
    usable[block] = where((edges.slope[block] > 0) & (edges.inner[block] - dark < 0.6f * rise),
                          uncovered[block] * edges.in_view[block]);
  }
  if (usable.sum() < 0.1f * kEdgeRays) return outline;
  const float contrast = quantile(edges.outer, usable, 0.5f) - dark;
  if (contrast < 1) return outline;

  const Values weight = cleanliness(edges, uncovered, dark, shaded_contrast(edges, usable, dark, contrast));
  const float blur = band.step * contrast / std::max(mean(edges.slope, weight), contrast / kSteps);
  outline.outer = dark + contrast, outline.blur = blur / guess.radius();
  const float tolerance = 0.3f + 0.025f * guess.radius() + 0.06f * blur;
  const auto ellipse = fit_ellipse(
      {edges.x.blocks, edges.y.blocks, weight.blocks},
      {.tolerance = tolerance, .outside_cost = 1.5f, .hint = hint.for_arc(weight.sum(), kEdgeRays), .hypotheses = 16});
  if (!ellipse) return outline;

  Values on_edge;
  for (int block = 0; block < Values::kBlocks; ++block) {
    const Floats off = magnitude(distance_outside(*ellipse, edges.x[block], edges.y[block]));
    on_edge[block] = weight[block] * clamped(3 - 2 / tolerance * off, 0, 1);
  }
  outline.ellipse = *ellipse, outline.support = on_edge.sum() / kEdgeRays;
  return outline;
}

}  // namespace eyes
