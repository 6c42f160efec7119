#include "vision/eye_memory.h"

#include <algorithm>

namespace eyes {
namespace {

constexpr float kRecent = 2;     // seconds; after a longer closure the pupil's size and place may be anything
constexpr float kWhole = 0.85f;  // share of the outline that must show for its shape to be trusted
constexpr int kMostVotes = 5;

float size_difference(const Ellipse& first, const Ellipse& second) { return std::abs(std::log(first.a / second.a)); }

// The headset slips, so a decoy may have moved by a few of its sizes.
bool same_thing(const Ellipse& decoy, const Ellipse& other) {
  return distance(decoy.centre, other.centre) < 4 * decoy.a && size_difference(decoy, other) < 0.25f;
}

}  // namespace

void EyeMemory::learn_pupil(const Candidate& pupil) {
  const Ellipse& ellipse = pupil.outline.ellipse;
  const bool whole = pupil.uncovered.sum() >= kWhole * kEdgeRays && pupil.outline.support >= 0.4f;
  if (!whole && whole_ && recent()) return;
  // One wrong find must not become the measure that the true pupil then fails.
  const bool resized = pupil_ && size_difference(*pupil_, ellipse) > 0.2f;
  if (resized && recent() && --votes_ > 0) return;
  votes_ = resized ? 1 : std::min(votes_ + 1, kMostVotes);
  whole_ = whole;
  pupil_ = ellipse, age_ = 0;
  had_glints_ = pupil.has_glints();
}

void EyeMemory::learn_decoy(const Ellipse& decoy) {
  const auto known =
      std::find_if(decoys_.begin(), decoys_.end() - 1, [&](const Ellipse& old) { return same_thing(old, decoy); });
  std::rotate(decoys_.begin(), known, known + 1);
  decoys_.front() = decoy;
}

float EyeMemory::log_odds(const Candidate& candidate) const {
  if (!pupil_) return 0;
  const Ellipse& ellipse = candidate.outline.ellipse;
  const float resized = size_difference(*pupil_, ellipse), moved = distance(pupil_->centre, ellipse.centre) / pupil_->a;
  // Dark spots are smaller than the pupil, so something larger is in doubt only as far as its outline is.
  const float doubt = ellipse.a > pupil_->a ? std::min(1.f, 1.5f * (1 - candidate.outline.support)) : 1;
  if (moved < 1.5f && resized < 0.2f) return recent() ? 2 : 1;
  if (moved < 1.5f) return recent() && whole_ ? -doubt * std::min(8 * (resized - 0.2f), 3.f) : 0;
  // Somewhere else. Pupils widen behind shut lids, so only a smaller one stays suspect however long they were shut.
  const bool glints = candidate.has_glints(), suspect = recent() || (ellipse.a < pupil_->a && !glints);
  float odds = suspect ? -doubt * std::clamp(16 * (resized - 0.15f), 0.f, 4.f) : 0;
  if (recent() && resized < 0.1f) odds += glints ? 2 : 1;  // a saccade, perhaps behind the lid
  if (had_glints_ && !glints && moved > 3) odds -= 1.5f;
  const bool decoy = std::ranges::any_of(decoys_, [&](const Ellipse& known) { return same_thing(known, ellipse); });
  return decoy && resized > 0.1f ? odds - 8 : odds;
}

ShapeHint EyeMemory::hint(Point centre) const {
  if (!whole_ || !recent()) return kRound;
  // The slant changes as the eye turns; the major axis does not.
  const float moved = distance(pupil_->centre, centre) / (0.75f * pupil_->a),
              trust = 1 / (1 + moved * moved * moved * moved);
  if (trust < 0.05f) return kRound;
  return {*pupil_, 1 + 60 * trust, 60 * trust / (1 + 9 * age_ * age_)};
}

std::optional<Ellipse> EyeMemory::recent() const { return age_ < kRecent ? pupil_ : std::nullopt; }

bool EyeMemory::is_decoy(Point place) const {
  return std::ranges::any_of(decoys_, [&](const Ellipse& known) { return distance(known.centre, place) < known.b; });
}

}  // namespace eyes
