// The tracker's daemon between its chores. Waking the interpreter for each frame would double its cost.
#pragma once

#include "transport/frames_reader.h"
#include "transport/gaze_file.h"

namespace eyes::transport {

// A tracker that needs no Python for most frames.
class FrameTracker {
 public:
  virtual ~FrameTracker() = default;
  virtual bool accepts(const Frame& frame) const = 0;
  // Returns whether the frame gave a sample; if so, it has filled in all but the shifts and their flags.
  virtual bool track(const Frame& frame, const uint8_t* pixels, GazeSample& sample) = 0;
  // Whether Python has to do something before the next frame.
  virtual bool is_waiting() const = 0;
};

struct Pumped {
  double last_at;             // when the last frame was tracked, on the raw clock
  uint32_t counts[kCameras];  // frames tracked
  int32_t error;              // the gaze writer's last
  enum : int32_t { kReaderGaveUp, kPaused, kRefused } end;
};

// Tracks frames and publishes their samples, with the shifts of `standing`. It pauses after `seconds` or when the
// tracker waits, and leaves unread a frame that the tracker refuses.
Pumped pump(FramesReader& reader, FrameTracker& tracker, GazeWriter& writer, const GazeSample& standing,
            double seconds);

}  // namespace eyes::transport
