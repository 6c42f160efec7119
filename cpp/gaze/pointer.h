// A steady pointer, and fixations, saccades and blinks.
#pragma once

#include <vector>

#include "gaze/sight.h"

namespace eyes::gaze {

enum class Movement { kNone, kFixation, kSaccade, kBlink };

struct Event {
  Movement movement;
  double start, end;
  Point place;  // yaw + i pitch
};

// Averages the gaze while it stays near, and lets go smoothly as it leaves, so that a saccade is not delayed.
class Pointer {
 public:
  void follow(double t, Point gaze);
  // Takes a frame that gave no gaze.
  void lose(double t);
  void interrupt();

  Point place() const { return place_; }
  Movement movement() const { return movement_; }
  // Hands over the newest of the events that ended since the last call.
  std::vector<Event> take_events();

 private:
  static constexpr size_t kEventsKept = 1000;

  void begin(Movement movement, double t);

  Movement movement_ = Movement::kNone;
  Point place_;
  double noise_ = 0;
  double began_at_ = 0, seen_at_ = 0, moved_at_ = 0;  // this movement, the last gaze, the last fast move
  size_t event_count_ = 0;
  std::array<Event, kEventsKept> events_;  // a ring
};

}  // namespace eyes::gaze
