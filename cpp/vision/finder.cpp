#include "vision/finder.h"

#include <algorithm>

namespace eyes {
namespace {

constexpr float kAssumedPeriod = 1.f / 60;  // seconds, when frames carry no times
constexpr float kReadingPeriod = 0.036f;    // longer saves time, and delays the news of a closing lid
constexpr float kAuditPeriod = 1;
constexpr float kDoubtingPeriod = 0.1f;    // between audits while the picture alone leaves doubt
constexpr float kDeepSearchPeriod = 0.2f;  // it costs twice a quick one, which shut eyes would pay on every frame
constexpr float kFirstAudit = 0.02f;

bool touches_border(const Ellipse& ellipse, const ImageView& image) {
  const auto [x, y] = ellipse.centre;
  return std::min({x, y, image.width - 1 - x, image.height - 1 - y}) < 0.5f * ellipse.b;
}

// Whether the blobs are only the noise of an unlit or covered camera.
bool is_blank(std::span<const Blob> blobs) {
  return std::ranges::all_of(blobs, [](const Blob& blob) { return blob.depth() < 3; });
}

Finding found(const Candidate& pupil) {
  return {Status::kFound, pupil.outline.ellipse, pupil.outline.support, pupil.openness, pupil.glints};
}

}  // namespace

Finding PupilFinder::find(const ImageView& image, double t, std::vector<Look>* looks) {
  if (std::min(image.width, image.height) < kMinSide) return {.status = Status::kTooSmall};
  advance(image, t);
  if (last_) {
    const Ellipse& ellipse = last_->outline.ellipse;
    if (until_reading_ > 0 && carry_over(image, memory_.hint(ellipse.centre), *last_)) return found(*last_);
    image.prefetch(ellipse.centre, glint_reach(image, ellipse) + 8);
  }
  return look(image, looks);
}

Finding PupilFinder::look(const ImageView& image, std::vector<Look>* looks) {
  Contest contest(image, memory_, looks);
  const auto earlier = last_ ? last_->outline.ellipse : memory_.recent();
  if (earlier) contest.enter_earlier(*earlier, last_.has_value());
  const int glints_before = last_ ? last_->glints.count : -1;
  last_.reset();

  // What has grown since the last frame may be the iris. No audit during a blink, when a decoy would have no rival.
  const bool sure = contest.best_log_odds() >= kSure && contest.best().candidate.outline.ellipse.a < 1.2f * earlier->a;
  const bool audit = sure && until_audit_ <= 0;
  if (audit || !sure) {
    const auto blobs = blobs_.find(image);
    const bool deep = !audit && until_deep_search_ <= 0;
    if (deep) until_deep_search_ = kDeepSearchPeriod;
    contest.enter_blobs(blobs, audit  ? Contest::Search::kAudit
                               : deep ? Contest::Search::kDeep
                                      : Contest::Search::kQuick);
    if (contest.best_log_odds() < kAccepted && is_blank(blobs)) return {.status = Status::kBlank};
  }
  if (contest.best_log_odds() < kAccepted) {
    const float odds = contest.best_log_odds();
    const bool open = odds > kUnclear || (odds > kDoubtful && contest.best().candidate.has_glints());
    return {.status = open || left_picture_ ? Status::kHidden : Status::kShut};
  }

  const Candidate& pupil = audit ? finish_audit(contest) : contest.best().candidate;
  if (pupil.log_odds >= kSure) memory_.learn_pupil(pupil);
  if (!sure) until_audit_ = std::min(until_audit_, kFirstAudit);
  if (pupil.log_odds < kSure) until_audit_ = std::min(until_audit_, kDoubtingPeriod);
  until_reading_ = pupil.log_odds >= kSure ? kReadingPeriod : 0;
  left_picture_ = touches_border(pupil.outline.ellipse, image) && pupil.openness > 0.5f;
  until_deep_search_ = 0;
  last_ = pupil;
  last_->glints_steady = pupil.glints.count == glints_before;
  return found(pupil);
}

const Candidate& PupilFinder::finish_audit(const Contest& contest) {
  until_audit_ = kAuditPeriod;
  const Candidate& pupil = contest.audited().candidate;
  const Ellipse& ellipse = pupil.outline.ellipse;
  if (difference(ellipse, contest.entries().front().candidate.outline.ellipse) > ellipse.a) memory_ = {};
  if (pupil.log_odds < kSure) return pupil;
  for (const Contest::Entry& other : contest.entries()) {
    const Ellipse& decoy = other.candidate.outline.ellipse;
    // A decoy is held against anything like it for good, so it has to be a real shape.
    const bool real = other.candidate.outline.support > 0.6f;
    if (real && decoy.a < 0.9f * ellipse.a && ellipse.reach(decoy.centre) > 1.2f) memory_.learn_decoy(decoy);
  }
  return pupil;
}

void PupilFinder::advance(const ImageView& image, double t) {
  if (image.width != width_ || image.height != height_) {
    width_ = image.width, height_ = image.height;
    memory_ = {}, last_.reset(), left_picture_ = false, until_deep_search_ = 0;
  }
  const double gap = std::abs(t - t_);
  const float seconds = gap > 0 ? static_cast<float>(std::min(gap, 60.0)) : kAssumedPeriod;
  t_ = t;
  memory_.pass(seconds);
  until_reading_ = std::max(until_reading_ - seconds, 0.f);
  until_deep_search_ = std::max(until_deep_search_ - seconds, 0.f);
  until_audit_ = std::max(until_audit_ - seconds, 0.f);
}

}  // namespace eyes
