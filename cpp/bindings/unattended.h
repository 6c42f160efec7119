#pragma once

#include "bindings/find.h"
#include "gaze/binocular.h"
#include "gaze/stream.h"
#include "transport/pump.h"

namespace eyes {

// `Tracker.feed` for the transport's pump: the same finders, stream and mapper, called without Python.
class Unattended final : public transport::FrameTracker {
 public:
  Unattended(gaze::Stream& stream, std::array<Searcher*, 2> searchers, gaze::Binocular* mapper)
      : stream_(stream), searchers_(searchers), mapper_(mapper) {}

  bool accepts(const transport::Frame& frame) const override { return !stream_.breaks(frame.camera, frame.t); }
  bool is_waiting() const override { return mapper_ && mapper_->due; }

  bool track(const transport::Frame& frame, const uint8_t* pixels, transport::GazeSample& published) override {
    const auto seen = searchers_[frame.camera]->search(pixels, transport::kWidth, transport::kHeight, frame.t);
    const auto sample = stream_.feed(frame.camera, seen, mapper_);
    if (!sample) return false;
    published.t = sample->t, published.yaw = sample->gaze.first, published.pitch = sample->gaze.second;
    for (const int eye : {0, 1}) {
      if (!sample->eyes[eye]) continue;
      const gaze::Point centre = stream_.camera(eye).used->centre;
      published.flags |= 1 << eye;
      std::tie(published.eye_gaze[eye][0], published.eye_gaze[eye][1]) = *sample->eyes[eye];
      published.pupil[eye][0] = centre.real(), published.pupil[eye][1] = centre.imag();
    }
    return true;
  }

 private:
  gaze::Stream& stream_;
  std::array<Searcher*, 2> searchers_;
  gaze::Binocular* mapper_;
};

}  // namespace eyes
