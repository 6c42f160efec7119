#include "transport/pump.h"

namespace eyes::transport {

Pumped pump(FramesReader& reader, FrameTracker& tracker, GazeWriter& writer, const GazeSample& standing,
            double seconds) {
  Pumped pumped{.last_at = raw_clock()};
  const double deadline = pumped.last_at + seconds;
  for (Frame frame;
       pumped.end == Pumped::kReaderGaveUp && reader.next(deadline - pumped.last_at, false, frame, nullptr);) {
    if (!tracker.accepts(frame)) {
      reader.put_back();
      pumped.end = Pumped::kRefused;
      break;
    }
    GazeSample sample = standing;
    if (tracker.track(frame, reader.data() + frame.offset, sample) && reader.intact()) {
      pumped.error = writer.publish(sample);
    }
    ++pumped.counts[frame.camera];
    pumped.last_at = raw_clock();
    if (tracker.is_waiting() || pumped.last_at > deadline) pumped.end = Pumped::kPaused;
  }
  return pumped;
}

}  // namespace eyes::transport
