// What earlier frames have shown of one eye.
#pragma once

#include <array>
#include <optional>

#include "vision/candidate.h"

namespace eyes {

// Memory only ever shifts the odds by a bounded amount, so a clear pupil is found whatever came before.
class EyeMemory {
 public:
  void pass(float seconds) { age_ += seconds; }

  // A pupil that was seen beyond doubt.
  void learn_pupil(const Candidate& pupil);

  // Something else that looked like a pupil in the same frame: a dark spot, which a blink would leave unrivalled.
  void learn_decoy(const Ellipse& decoy);

  // The log odds to add to a candidate's own.
  float log_odds(const Candidate& candidate) const;

  // What a pupil near `centre` is likely to look like behind the lid.
  ShapeHint hint(Point centre) const;

  // Where the pupil was last seen clearly, if that was a moment ago.
  std::optional<Ellipse> recent() const;

  bool is_decoy(Point place) const;

 private:
  static constexpr int kDecoys = 4;
  std::optional<Ellipse> pupil_;
  bool whole_ = false;  // or else its shape was partly a guess, which must not guide the next one
  bool had_glints_ = false;
  int votes_ = 0;                        // recent sightings of its size, less those of another
  float age_ = 0;                        // seconds since `pupil_` was seen
  std::array<Ellipse, kDecoys> decoys_;  // newest first; unused ones have no size
};

}  // namespace eyes
