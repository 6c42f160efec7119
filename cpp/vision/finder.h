// Finds one eye's pupil, in a still or from frame to frame.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "vision/contest.h"

namespace eyes {

inline constexpr int kMinSide = 16;  // smaller pictures have no pupil

enum class Status { kFound, kShut, kHidden, kBlank, kTooSmall };

struct Finding {
  Status status = Status::kBlank;
  Ellipse pupil;
  float confidence = 0;  // the share of the outline that lies on a clean edge
  float openness = 0;
  Glints glints;
};

// Looks around the last pupil first, and in the whole frame when that leaves doubt. Once a second it looks at the
// whole frame regardless, which frees it from anything wrong that it follows and shows it the decoys.
class PupilFinder {
 public:
  // `t` is in seconds, or NaN if unknown. `looks`, if given, receives each reading of the network.
  Finding find(const ImageView& image, double t, std::vector<Look>* looks = nullptr);

 private:
  void advance(const ImageView& image, double t);
  Finding look(const ImageView& image, std::vector<Look>* looks);
  const Candidate& finish_audit(const Contest& contest);

  BlobSearch blobs_;
  EyeMemory memory_;
  std::optional<Candidate> last_;  // in the previous frame
  int width_ = 0, height_ = 0;
  double t_ = std::numeric_limits<double>::quiet_NaN();
  float until_reading_ = 0;  // seconds for which the edge points alone may follow the pupil
  float until_audit_ = 0;    // seconds
  float until_deep_search_ = 0;
  bool left_picture_ = false;
};

}  // namespace eyes
