#pragma once

#include <optional>

#include "gaze/eye_maps.h"
#include "gaze/find.h"

namespace eyes::gaze {

// One eye's sight in every frame, from its maps as the filter last had them.
class Follower {
 public:
  void use(EyeMaps maps);
  void see(double t, const Find& find);

  const EyeMaps& maps() const { return maps_; }
  double t() const { return recent_[newest_].t; }
  Sight sight() const { return sight_; }
  const Symmetric& information() const { return solved_.information; }
  // The newest radius, as a share of the usual one.
  double shrinkage() const { return maps_.ruler.radius > 0 ? find(0).a / maps_.ruler.radius : 1; }

  // The newest find for an `age` of 0, the one before for 1, and so on for the `still_frames`.
  const Find& find(int age) const { return seen(age).find; }
  // How many of the newest frames there have been since the last movement.
  int still_frames() const;
  // A quick check: are the newest frame's glints where they should be? Nothing when they are too few to say.
  std::optional<bool> glints_in_place() const;

 private:
  static constexpr int kRecent = 5;
  struct Seen {
    double t = -kInfinity;
    Find find;
  };

  const Seen& seen(int age) const { return recent_[(newest_ + kRecent - age) % kRecent]; }
  void solve_newest(Sight start);

  EyeMaps maps_;
  Inversion solved_;
  Sight sight_;
  double radius_ = 0;  // smoothed
  int newest_ = 0;
  Seen recent_[kRecent];
};

}  // namespace eyes::gaze
