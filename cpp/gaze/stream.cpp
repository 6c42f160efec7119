#include "gaze/stream.h"

#include <algorithm>

namespace eyes::gaze {
namespace {

// Seconds.
constexpr double kOutOfOrder = 0.5;     // a frame from further back than this begins a new stream
constexpr double kHold = 0.03;          // that an eye stays in the sample after its last usable frame
constexpr double kSlowestPeriod = 0.1;  // between frames

constexpr double kWildestGaze = 90;

}  // namespace

// A slow camera's gaze lasts until its next frame is due.
std::optional<Angles> Stream::Camera::gaze_at(double at) const {
  const double age = std::abs(at - gaze_t);
  return age <= kHold || (fresh && age <= 1.5 * std::min(period, kSlowestPeriod)) ? gaze : std::nullopt;
}

bool Stream::breaks(int eye, double t) const {
  return now_ && (t >= *now_ + kHeadsetOff || camera(eye).t - t > kOutOfOrder);
}

void Stream::interrupt(double t) {
  now_.reset();
  pointer.interrupt();
  map(cameras_[0].mapped, cameras_[1].mapped);
  for (Camera& camera : cameras_) {
    if (camera.t > t) camera.history.clear(), camera.t = -kInfinity;
  }
}

void Stream::map(bool right, bool left) {
  cameras_[0].mapped = right, cameras_[1].mapped = left;
  for (Camera& camera : cameras_) camera.gaze.reset(), camera.fresh = false;
}

std::optional<Sample> Stream::feed(int eye, const Sighting& frame, Mapper* mapper) {
  Camera& camera = cameras_.at(eye);
  const double t = frame.t;
  if (t < camera.t) return std::nullopt;
  if (!now_ || t > *now_ || *now_ - t > kOutOfOrder) now_ = t;
  camera.period = t - camera.t, camera.t = t, camera.fresh = false;
  camera.history.add(frame, kept_seconds);
  if (!mapper) return std::nullopt;

  const auto gaze = frame.find && camera.mapped ? mapper->see(eye, t, *frame.find) : std::nullopt;
  if (gaze && std::abs(gaze->first) < kWildestGaze && std::abs(gaze->second) < kWildestGaze) {
    camera.gaze = gaze, camera.gaze_t = t, camera.fresh = true, camera.used = frame.find;
  }
  const EyeGazes eyes = {cameras_[0].gaze_at(t), cameras_[1].gaze_at(t)};
  if (!eyes[0] && !eyes[1]) {
    pointer.lose(*now_);
    return std::nullopt;
  }
  const Reading reading = mapper->combine(*now_, eyes, lean);
  pointer.follow(*now_, {reading.gaze.first, reading.gaze.second});
  return Sample{reading, *now_};
}

}  // namespace eyes::gaze
