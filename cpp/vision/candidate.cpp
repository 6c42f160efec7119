#include "vision/candidate.h"

#include "vision/ellipse_fit.h"
#include "vision/ring_network.h"

namespace eyes {
namespace {

constexpr int kMaxLooks = 5;
constexpr float kSharpStep = 0.05f;  // radii between the samples across an edge
constexpr float kSoftStep = 0.11f;
constexpr float kBlurred = 0.3f;    // the width of an edge, in radii
constexpr float kHopeless = -3.2f;  // log odds at a first look, whose poor guess hides part of the evidence

std::optional<Ellipse> rough_outline(const Ellipse& guess, const RingPatch& patch, const Reading& reading,
                                     const ShapeHint& hint) {
  Ring<kPatchRays> x, y, weight;
  for (int block = 0; block < Ring<kPatchRays>::kBlocks; ++block) {
    x[block] = guess.centre.x + reading.edge[block] * patch.rays[0][block];
    y[block] = guess.centre.y + reading.edge[block] * patch.rays[1][block];
    weight[block] = reading.sureness[block] * reading.sureness[block] * (0.1f + 0.9f * reading.uncovered[block]);
  }
  return fit_ellipse({x.blocks, y.blocks, weight.blocks},
                     {.tolerance = 0.18f * guess.radius() * mean(reading.edge, weight),
                      .hint = hint.for_arc(reading.uncovered.sum(), kPatchRays),
                      .hypotheses = 8});
}

Ring<kEdgeRays> for_edge_rays(const Ring<kPatchRays>& uncovered) {
  static_assert(kEdgeRays == 2 * kPatchRays);
  float spread[kEdgeRays];
  for (int ray = 0; ray < kEdgeRays; ++ray) {
    spread[ray] =
        std::clamp(0.8f * (uncovered.at(ray / 2) + uncovered.at((ray + 1) / 2 % kPatchRays)) - 0.4f, 0.f, 1.f);
  }
  return load<Ring<kEdgeRays>>(spread);
}

// The share of the uncovered outline that edge points confirm.
float agreement(const Candidate& candidate, float least_shown = 0.5f) {
  return candidate.outline.support / std::max(candidate.uncovered.sum() / kEdgeRays, least_shown);
}

void place(const ImageView& image, const Ellipse& rough, const ShapeHint& hint, Candidate& candidate) {
  Outline& outline = candidate.outline = fine_outline(image, rough, candidate.step, candidate.uncovered, hint);
  // A soft edge needs a wider look, and a guess that was well off a second one.
  const float radius = rough.radius(), moved = difference(rough, outline.ellipse) / radius;
  const float step = agreement(candidate) < 0.6f ? kSoftStep : std::clamp(outline.blur / 5, kSharpStep, kSoftStep);
  if (step > 1.3f * std::max(kSharpStep, kFinestStep / radius) || moved > 0.15f) {
    const Outline again = fine_outline(image, moved < 0.3f ? outline.ellipse : rough, step, candidate.uncovered, hint);
    const bool soft = again.blur > kBlurred;
    if (again.support > (soft || step < kSoftStep ? 0.8f : 1.5f) * outline.support)
      outline = again, candidate.step = step;
  }
  // A large pupil's sharp edge falls between the samples, which would round its place.
  while (candidate.step * radius > 1.6f && outline.blur < 3 * candidate.step && outline.support > 0.5f) {
    const Outline finer = fine_outline(image, outline.ellipse, candidate.step / 2, candidate.uncovered, hint);
    if (finer.support < 0.9f * outline.support) break;
    outline = finer, candidate.step /= 2;
  }
  // Where single rays cannot tell, the network's own outline is the better one.
  if (outline.support < 0.55f && difference(rough, outline.ellipse) > 0.5f * radius)
    outline.ellipse = rough, outline.support /= 2;
}

// A guess of the wrong shape makes the network see a lid where the outline falls short, and the hint would then keep
// that shape. No lid leaves a whole clean ellipse, so one that is found without either settles it.
void try_without_lid(const ImageView& image, Candidate& candidate) {
  if (candidate.uncovered.sum() > 0.85f * kEdgeRays || candidate.outline.support < 0.3f) return;
  Ring<kEdgeRays> all;
  all.blocks.fill(splat(1));
  Outline whole = fine_outline(image, candidate.outline.ellipse, candidate.step, all, kRound);
  const float wanted = std::max(0.82f, candidate.outline.support + 0.2f);
  if (whole.support > wanted - 0.15f) whole = fine_outline(image, whole.ellipse, candidate.step, all, kRound);
  if (whole.support > wanted) candidate.outline = whole, candidate.uncovered = all;
}

Glints glints_of(const ImageView& image, const Outline& outline) {
  return find_glints(image, outline.ellipse, outline.outer, outline.noise);
}

// What the network does not see: whether a true ellipse of edges is there, and its size in the picture.
float further_evidence(const ImageView& image, const Candidate& candidate, const ShapeHint& hint) {
  const float share_of_side =
      candidate.outline.ellipse.a / static_cast<float>(std::min({image.width, image.height, 600}));
  // A short arc fits many ellipses, but not many of a known size.
  const float agreed = agreement(candidate, hint.size_weight > 0 ? 0.35f : 0.5f);
  // On a blurred edge single rays stray, so that their disagreement says less.
  const float say = candidate.outline.blur > kBlurred && agreed < 0.6f ? 2 : 4;
  // A pupil is seldom seen so slanted as the slit between two lids.
  const float thinness =
      std::min(0.f, 8 * std::log2(candidate.outline.ellipse.b / candidate.outline.ellipse.a / 0.38f));
  return thinness + say * (std::min(agreed, 0.9f) - 0.6f) + 12 * std::min(agreed - 0.25f, 0.f) +
         std::min(0.f, 3 * std::log2(share_of_side / 0.025f));
}

Candidate measure(const ImageView& image, const Ellipse& rough, const Reading& reading, const ShapeHint& hint) {
  Candidate candidate{.openness = reading.openness, .uncovered = for_edge_rays(reading.uncovered), .step = kSharpStep};
  place(image, rough, hint, candidate);
  try_without_lid(image, candidate);
  candidate.glints = glints_of(image, candidate.outline);
  candidate.log_odds = reading.log_odds + further_evidence(image, candidate, hint);
  return candidate;
}

}  // namespace

std::optional<Candidate> examine(const ImageView& image, Ellipse guess, const ExamineOptions& options) {
  Reading reading, best_reading{.log_odds = -INFINITY};
  Ellipse best_guess;
  for (int look = 1;; ++look) {
    const RingPatch patch(image, guess);
    reading = read_patch(patch);
    if (options.looks) options.looks->push_back({guess, reading.log_odds});
    if (reading.log_odds < std::min(options.min_log_odds - 1, look == 1 ? kHopeless : INFINITY)) return std::nullopt;
    if (reading.log_odds > best_reading.log_odds) best_reading = reading, best_guess = guess;
    const auto rough = rough_outline(guess, patch, reading, options.hint);
    if (!rough || rough->b < 1.5f || rough->a > std::min(image.width, image.height)) return std::nullopt;
    const bool at_rest = difference(guess, *rough) < 0.22f * rough->radius();
    guess = *rough;
    if (at_rest || look == kMaxLooks) break;
  }
  Candidate candidate = measure(image, guess, reading, options.hint);
  // The walk can step off a good guess, on to where there is no edge at all.
  if (candidate.outline.support < 0.1f && best_reading.log_odds > 3) {
    const Candidate earlier = measure(image, best_guess, best_reading, options.hint);
    if (earlier.outline.support > 0.7f) candidate = earlier;
  }
  return candidate;
}

bool carry_over(const ImageView& image, const ShapeHint& hint, Candidate& pupil) {
  const Outline& last = pupil.outline;
  image.prefetch(last.ellipse.centre, (1 + 8 * pupil.step) * last.ellipse.a + 2);
  const Outline outline = fine_outline(image, last.ellipse, pupil.step, pupil.uncovered, hint);
  const bool steady = difference(last.ellipse, outline.ellipse) < 0.15f * outline.ellipse.radius();
  if (!steady || outline.support < std::max(last.support - 0.07f, 0.6f)) return false;
  pupil.outline = outline;
  if (!pupil.glints_steady || !follow_glints(image, outline.ellipse, pupil.glints)) {
    const int before = pupil.glints.count;
    pupil.glints = glints_of(image, outline);
    pupil.glints_steady = pupil.glints.count == before;
  }
  return true;
}

}  // namespace eyes
