#include "gaze/fusion.h"

namespace eyes::gaze {
namespace {

constexpr double kHandover = 0.4;              // seconds over which the step from losing or regaining an eye fades
constexpr double kLargestStep = 3 / kDegrees;  // eyes further apart than this are not looking at one moment
constexpr double kDisagreement = 8 / kDegrees;
constexpr double kShrunkAlone = 0.82;
constexpr double kLongestPause = 0.15;  // seconds between samples; after more there is nothing to stay level with

}  // namespace

Sight fuse(const Followers& followers, EyeSet eyes, double lean) {
  const auto& [right, left] = followers;
  if (eyes != kBoth) return followers[eyes == kLeft].sight();
  const Symmetric total = right.information() * (1 / lean) + left.information();
  return right.sight() + total.inverse() * (left.information() * (left.sight() - right.sight()));
}

EyeSet plausible(const Followers& followers, EyeSet eyes) {
  const auto& [right, left] = followers;
  if (eyes != kBoth || length(right.sight() - left.sight()) < kDisagreement) return eyes;
  const double ratio = right.shrinkage() / left.shrinkage();
  return ratio <= kShrunkAlone ? kLeft : 1 / ratio <= kShrunkAlone ? kRight : kBoth;
}

Sight Fusion::sight(const Followers& followers, double t, EyeSet eyes, double lean) {
  const double elapsed = std::abs(t - t_);
  const Sight sight = fuse(followers, eyes, lean);
  if (eyes == kBoth) leads_[0] = sight - followers[0].sight(), leads_[1] = sight - followers[1].sight();
  carried_ *= length(carried_) > 1e-5 ? std::exp(-elapsed / kHandover) : 0;
  if (elapsed > kLongestPause) {
    carried_ = 0, alone_since_ = t;
  } else if (eyes != eyes_) {
    hand_over(t, eyes);
  }
  t_ = t, eyes_ = eyes;
  return within_reach(sight + carried_);
}

void Fusion::hand_over(double t, EyeSet eyes) {
  Sight lead;
  if (eyes_ == kBoth) {
    lead = leads_[eyes == kLeft], alone_since_ = -kInfinity;
  } else if (eyes == kBoth && t - alone_since_ > kLongestPause) {  // sooner, the eyes are just opening one by one
    lead = -leads_[eyes_ == kLeft];
  }
  if (length(lead) < kLargestStep) carried_ += lead;
}

}  // namespace eyes::gaze
