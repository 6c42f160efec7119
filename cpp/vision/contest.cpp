#include "vision/contest.h"

#include <algorithm>

namespace eyes {
namespace {

constexpr float kHeadStart = 2;
constexpr float kLongShot = 1.5f;  // log odds against a faint blob: the more are tried, the more pass by chance
constexpr int kFewBlobs = 8, kFewInBlink = 4;

// Whether the picture has one shape, and otherwise at most noise on the ground around it.
bool first_stands_alone(std::span<const Blob> blobs) {
  const Blob& first = blobs.front();
  return std::ranges::all_of(blobs, [&](const Blob& other) {
    const bool faint = other.strength < std::clamp(0.12f, 0.07f * first.strength, 0.5f * first.strength);
    const bool on_ground = std::abs(other.level - first.level - first.contrast) < 6 + 0.2f * first.contrast;
    return (faint && on_ground) || distance(other.centre, first.centre) < 2 * std::max(first.radius, other.radius);
  });
}

// Of two things that look like a pupil, a dark spot is the smaller and has no glints.
float precedence(const Candidate& candidate, float log_odds) {
  return log_odds +
         (log_odds > kAccepted ? 3 * std::log2(candidate.outline.ellipse.a + 1) + 2.f * candidate.has_glints() : 0);
}

}  // namespace

void Contest::enter_earlier(const Ellipse& guess, bool previous_frame) {
  enter(guess, previous_frame ? kHeadStart : 0, false);
}

void Contest::enter_blobs(std::span<const Blob> blobs, Search search) {
  const bool in_blink = memory_.recent() && search != Search::kAudit;
  const int few = in_blink ? kFewInBlink : kFewBlobs;
  int tried = 0;
  for (const Blob& blob : blobs) {
    const bool alone = &blob == &blobs.front() && first_stands_alone(blobs);
    if ((covers(blob) && !alone) || (in_blink && memory_.is_decoy(blob.centre))) continue;
    const size_t before = count_;
    enter({blob.centre, 0.62f * blob.radius, 0.62f * blob.radius}, 0, alone);
    if (count_ > before && tried >= kFewBlobs) entries_[before].log_odds -= kLongShot;
    const float odds = best_log_odds();
    if (++tried >= (search == Search::kDeep && odds < kAccepted ? kMaxBlobs : few)) break;
    if (search != Search::kAudit && odds >= kCertain && best().candidate.has_glints()) break;
  }
}

const Contest::Entry& Contest::best() const {
  return *std::ranges::max_element(entries(), {}, [this](const Entry& entry) {
    return is_iris(entry) ? -INFINITY : precedence(entry.candidate, entry.log_odds);
  });
}

const Contest::Entry& Contest::audited() const {
  const Ellipse& followed = entries_[0].candidate.outline.ellipse;
  return *std::ranges::max_element(entries(), {}, [&](const Entry& entry) {
    const Candidate& rival = entry.candidate;
    const Ellipse& ellipse = rival.outline.ellipse;
    // However clear a spot is, it does not take over from a pupil that a lid has made less so.
    const bool spot = ellipse.a < 0.8f * followed.a && followed.reach(ellipse.centre) > 1 &&
                      !(rival.has_glints() && rival.log_odds > kCertain);
    return spot || is_iris(entry) ? -INFINITY : precedence(rival, rival.log_odds) + (&entry == entries_ ? 1 : 0);
  });
}

void Contest::enter(const Ellipse& guess, float head_start, bool alone) {
  // A clean ellipse alone in the picture, such as an artificial pupil, needs no iris or lids to be believed.
  const float to_beat = alone ? -INFINITY : std::clamp(best_log_odds() - 4, kDoubtful, kUnclear);
  auto candidate = examine(image_, guess, {memory_.hint(guess.centre), to_beat, looks_});
  if (!candidate) return;
  float remembered = memory_.log_odds(*candidate);
  if (remembered >= 0) {
    if (alone && candidate->outline.support > 0.9f) candidate->log_odds = std::max(candidate->log_odds, kSure);
    if (difference(guess, candidate->outline.ellipse) < 0.7f * guess.a) remembered = std::max(remembered, head_start);
  }
  entries_[count_++] = {*candidate, candidate->log_odds + remembered};
}

// Whether a pupil of its own stands within it, on ground as grey as the rest of it.
bool Contest::is_iris(const Entry& entry) const {
  const Outline& around = entry.candidate.outline;
  return std::ranges::any_of(entries(), [&](const Entry& other) {
    const Outline& within = other.candidate.outline;
    return other.log_odds >= kAccepted && within.support > 0.4f && within.ellipse.a < 0.8f * around.ellipse.a &&
           around.ellipse.reach(within.ellipse.centre) < 0.8f && around.inner > (within.inner + within.outer) / 2;
  });
}

// Whether a blob would only lead to a pupil that is already entered.
bool Contest::covers(const Blob& blob) const {
  return std::ranges::any_of(entries(), [&](const Entry& entry) {
    const Ellipse& ellipse = entry.candidate.outline.ellipse;
    // A darker blob, or a much smaller one within a doubtful shape, may be the pupil within an iris.
    if (blob.grey() < 0.8f * entry.candidate.outline.inner - 3) return false;
    return entry.log_odds > (ellipse.b > blob.radius ? kSure : 0) && ellipse.reach(blob.centre) < 1;
  });
}

}  // namespace eyes
