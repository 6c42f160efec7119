#pragma once

#include "gaze/history.h"
#include "gaze/mapper.h"
#include "gaze/pointer.h"

namespace eyes::gaze {

inline constexpr double kHeadsetOff = 3;  // seconds without frames

struct Sample : Reading {
  double t;
};

// Two cameras' frames on one clock: their order, their recent finds, and which eyes make up each sample.
class Stream {
 public:
  struct Camera {
    bool mapped = false;
    double t = -kInfinity, period = 0;  // of the newest frame
    std::optional<Angles> gaze;
    double gaze_t = -kInfinity;
    bool fresh = false;        // the newest frame gave `gaze`
    std::optional<Find> used;  // the find that gave it
    History history;

    std::optional<Angles> gaze_at(double t) const;
  };

  // Whether a frame comes after a pause or a step back in time, so that `interrupt` has to go first.
  bool breaks(int eye, double t) const;
  // Starts a new stream at `t`. Older finds stay, for late clicks.
  void interrupt(double t);
  // Starts on a new calibration, for those eyes.
  void map(bool right, bool left);
  // Takes a frame, unless it is a little older than its camera's last. Without a mapper it is only kept.
  std::optional<Sample> feed(int eye, const Sighting& frame, Mapper* mapper);

  std::optional<double> now() const { return now_; }  // the newest frame's time
  const Camera& camera(int eye) const { return cameras_.at(eye); }

  double kept_seconds = 0;  // of finds
  double lean = 1;          // a factor on the left eye's weight
  Pointer pointer;

 private:
  std::optional<double> now_;
  std::array<Camera, 2> cameras_;
};

}  // namespace eyes::gaze
