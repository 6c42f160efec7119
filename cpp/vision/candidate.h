// From a guess to a measured ellipse, and how much it looks like a pupil.
#pragma once

#include <optional>
#include <vector>

#include "vision/fine_outline.h"
#include "vision/glints.h"

namespace eyes {

// One reading of the network, kept on request for drawing and for training.
struct Look {
  Ellipse guess;
  float log_odds;
};

struct Candidate {
  Outline outline;
  float log_odds = 0;          // that this is a pupil, from this picture alone
  float openness = 0;          // of the lids around it
  Ring<kEdgeRays> uncovered;   // 0 to 1 for each ray: in view and not under a lid
  float step = 0;              // that suited this edge, as for `fine_outline`
  bool glints_steady = false;  // as many as in the frame before
  Glints glints;

  // On or beside it: further out, skin sparkles too.
  bool has_glints() const { return glints.count > 0 && outline.ellipse.reach(glints.spots[0].centre) < 2; }
};

struct ExamineOptions {
  ShapeHint hint;
  float min_log_odds = 0;  // what cannot reach this is dropped early; lower costs time on frames with no pupil
  std::vector<Look>* looks = nullptr;
};

// The network walks `guess` onto the pupil that it lies in, and the edge points then place it to a fraction of a pixel.
std::optional<Candidate> examine(const ImageView& image, Ellipse guess, const ExamineOptions& options);

// Moves `pupil` to the next frame by its edge points alone. False, and no change, if it went far or less of it shows.
bool carry_over(const ImageView& image, const ShapeHint& hint, Candidate& pupil);

}  // namespace eyes
