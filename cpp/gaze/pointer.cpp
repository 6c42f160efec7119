#include "gaze/pointer.h"

#include <algorithm>

namespace eyes::gaze {
namespace {

constexpr double kSmoothing = 0.2;    // seconds that the pointer averages over within a look
constexpr double kLeastRadius = 0.6;  // degrees; a gaze this far from the pointer takes it along at once,
constexpr double kNoiseRadii = 5;     // or this many times the usual distance, if that is more
constexpr double kSettle = 0.02;      // seconds without such a move that end a saccade
constexpr double kShortestBlink = 0.04, kLongestBlink = 1;  // seconds; shorter losses are dropped frames

}  // namespace

using enum Movement;

void Pointer::follow(double t, Point gaze) {
  if (movement_ == kNone || movement_ == kBlink) {
    begin(kFixation, t);
    place_ = gaze, seen_at_ = moved_at_ = t;
    return;
  }
  const double distance = length(gaze - place_), radius = std::max(kNoiseRadii * noise_, kLeastRadius);
  const double elapsed = t - seen_at_;
  if (distance >= radius) {
    if (movement_ == kFixation) begin(kSaccade, seen_at_);
    place_ = gaze, moved_at_ = t;
  } else {
    if (movement_ == kSaccade && t - moved_at_ > kSettle) begin(kFixation, moved_at_);
    const double gain = elapsed > 0 ? elapsed / (elapsed + std::min(kSmoothing, (t - moved_at_) / 2)) : 0;
    place_ += (gain + (1 - gain) * squared(squared(distance / radius))) * (gaze - place_);
  }
  if (elapsed > 0 && elapsed < 1) noise_ += elapsed / 2 * (distance < 2 * noise_ ? distance - noise_ : noise_ + 0.02);
  seen_at_ = t;
}

void Pointer::lose(double t) {
  if (movement_ != kNone && movement_ != kBlink && t - seen_at_ >= kShortestBlink) begin(kBlink, seen_at_);
  if (movement_ == kBlink && t - seen_at_ > kLongestBlink) movement_ = kNone;
}

void Pointer::interrupt() {
  if (movement_ != kBlink) begin(kNone, seen_at_);
  movement_ = kNone;
}

std::vector<Event> Pointer::take_events() {
  std::vector<Event> taken;
  for (size_t n = event_count_ - std::min(event_count_, kEventsKept); n < event_count_; ++n) {
    taken.push_back(events_[n % kEventsKept]);
  }
  event_count_ = 0;
  return taken;
}

void Pointer::begin(Movement movement, double t) {
  if (movement_ != kNone && t > began_at_) events_[event_count_++ % kEventsKept] = {movement_, began_at_, t, place_};
  movement_ = movement, began_at_ = t;
}

}  // namespace eyes::gaze
